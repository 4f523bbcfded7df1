// Data races and uninitialised reads. Each few bytes of global and local memory have a 64-bit word
// that sums up the accesses so far. From its lowest bit:
//
//   3 bits   the kinds of access since the last barrier that orders them
//   3 bits   the kinds of access in the whole launch, which no barrier orders between groups
//   2 bits   who has made them: nobody, one work-item, one work-group or several
//   8 bits   a hash of the value written, because writing equal values is no fault
//   the site and the work-item of one access, and in the remaining bits the number of barriers

#define KILN_SYNCHRONIZING 0
#define KILN_READ 1
#define KILN_ATOMIC 2
#define KILN_WRITE 4

#define KILN_BY_ITEM 1
#define KILN_BY_GROUP 2
#define KILN_BY_LAUNCH 3

#define KILN_IS_RACE 64UL

#define KILN_GLOBAL 0
#define KILN_LOCAL 1

// In later work-groups, reads of local memory do without atomics, which would take most of the
// time.
#define KILN_EXACT_GROUPS 64

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// Unless it `is_exact`, two work-items may both think that they have won, which can hide a race but
// not make one up.
KILN_INLINE ulong kiln_swap(volatile __global ulong *word, ulong expected, ulong next,
                            bool is_exact) {
#ifdef cl_khr_int64_base_atomics
    if (is_exact)
        return atom_cmpxchg(word, expected, next);
#endif
    ulong found = *word;
    if (found != expected)
        return found;
    *word = next;
    found = *word;
    return found == next ? expected : found;
}

KILN_INLINE kiln_range kiln_in_global(KILN_STATE, kiln_range range, uint parameter) {
    __global uint *layout = kiln->log + KILN_PARAMETERS + 2 * (parameter - 1);
    range.space = KILN_GLOBAL;
    range.has_shadow = layout[0];
    range.shadow = kiln_shadow_at(kiln, layout[0]);
    range.shift = layout[1];
    return range;
}

KILN_INLINE kiln_range kiln_in_local(KILN_STATE, kiln_range range, ulong position) {
    range.space = KILN_LOCAL;
    range.has_shadow = kiln->local_shadow;
    range.shadow = kiln_shadow_at(kiln, kiln->local_shadow) + (position >> KILN_LOCAL_SHIFT);
    range.shift = KILN_LOCAL_SHIFT;
    return range;
}

KILN_INLINE kiln_range kiln_with_mask(kiln_range range, __private uchar *mask) {
    range.has_mask = true;
    range.mask = mask;
    return range;
}

KILN_INLINE void kiln_clear(__private uchar *mask, uint size) {
    for (uint i = 0; i < size; i++)
        mask[i] = 0;
}

KILN_INLINE uint kiln_hash(uint hash, __private uchar *bytes, uint size) {
    for (uint i = 0; i < size; i++)
        hash = (hash + bytes[i]) * 0x9E3779B1u;
    return hash;
}

KILN_INLINE bool kiln_conflicts(uint kind, uint earlier, bool is_same_value) {
    return kind == KILN_WRITE
               ? earlier != KILN_WRITE || !is_same_value
               : earlier & (KILN_WRITE | (kind ? kind ^ (KILN_READ | KILN_ATOMIC) : 0));
}

// `mine` is the word that the access would leave if it were the first. Returns the word that it
// found, but with bit 6 set for a race, and in the lowest bits the kinds that it races with.
static ulong kiln_update(__global ulong *word, ulong old, ulong mine, uint item_at, uint group_at,
                         uint epoch_at, bool is_epoch_valid, bool is_exact) {
    for (uint kind = mine & 7;;) {
        uint scope = old >> 6 & 3, ever = old >> 3 & 7, outcome = 0;
        ulong difference = (old ^ mine) & ((1UL << epoch_at) - 1), next;
        bool is_my_group = scope != KILN_BY_LAUNCH && !(difference >> group_at);
        bool is_ordered = is_my_group && ((old ^ mine) >> epoch_at || !is_epoch_valid);
        if (!scope || is_ordered) {
            next = mine | ever << 3;
        } else {
            uint earlier = is_my_group ? old & 7 : ever;
            bool is_me = scope == KILN_BY_ITEM && !(difference >> item_at);
            if (!is_me && kiln_conflicts(kind, earlier, !(difference >> 8 & 255)))
                outcome = KILN_IS_RACE | earlier;
            scope = is_me ? KILN_BY_ITEM : is_my_group ? KILN_BY_GROUP : KILN_BY_LAUNCH;
            // A later report should name the strongest access.
            bool is_stronger = kind > (old & 7) || (is_me && kind == KILN_WRITE);
            next = ((is_stronger ? mine : old) & ~255UL) | ((old | mine) & 63) | scope << 6;
        }
        ulong found = next == old ? old : kiln_swap(word, old, next, is_exact);
        if (found == old)
            return (old & ~(KILN_IS_RACE | 7UL)) | outcome;
        old = found;
    }
}

KILN_LONG void kiln_note_in(KILN_STATE, uint site, long offset, ulong size, uint object, uint space,
                            uint shift, bool has_shadow, bool has_mask, __global ulong *shadow,
                            __private uchar *mask, ulong bytes, uint kind, uint hash,
                            bool must_be_written) {
    bool is_written = false;
    if (has_mask) {
        for (ulong i = offset; i < offset + bytes; i++) {
            is_written |= mask[i];
            mask[i] |= kind == KILN_WRITE;
        }
    } else if (has_shadow) {
        uint item_at = 16 + KILN_SITE_BITS, epoch_at = item_at + kiln->item_bits, race = 0;
        ulong epoch = space == KILN_LOCAL ? kiln->epochs[KILN_LOCAL] : kiln->epochs[KILN_GLOBAL];
        bool is_epoch_valid = KILN_HAS_EPOCHS && !(epoch >> (64 - epoch_at));
        ulong mine = kind * 9 | KILN_BY_ITEM << 6 | (hash * 0x9E3779B1u >> 24) << 8 |
                     (ulong)site << 16 | kiln->item << item_at | epoch << epoch_at;
        bool is_local_read = space == KILN_LOCAL && kind == KILN_READ;
        bool is_exact = !is_local_read || kiln->item >> kiln->local_bits < KILN_EXACT_GROUPS;
        for (ulong i = offset >> shift; i <= (offset + bytes - 1) >> shift; i++) {
            // Most reads of local memory find that others have read it since the last barrier.
            ulong old = shadow[i];
            bool is_shared = is_local_read && (old & 0307) == (KILN_BY_GROUP << 6 | KILN_READ) &&
                             old >> epoch_at == epoch;
            old = is_shared
                      ? old & ~KILN_IS_RACE
                      : kiln_update(shadow + i, old, mine, item_at, item_at + kiln->local_bits,
                                    epoch_at, is_epoch_valid, is_exact);
            is_written |= (old >> 3 & (KILN_WRITE | KILN_ATOMIC)) != 0;
            if (old & KILN_IS_RACE && !race++) {
                ulong item = old >> item_at & ((1UL << kiln->item_bits) - 1);
                kiln_report_now(kiln, site, object, KILN_RACE, offset,
                                (old >> 16 & ((1 << KILN_SITE_BITS) - 1)) << 3 | (old & 7),
                                item == kiln->item ? -1 : item);
            }
        }
        is_written |= space == KILN_GLOBAL || !KILN_TRACES_LOCAL;
    } else {
        return;
    }
    if (must_be_written && !is_written)
        kiln_report_now(kiln, site, object, KILN_UNINITIALIZED, offset, size, 0);
}

// Notes an access that is inside its object.
KILN_INLINE void kiln_note(KILN_STATE, uint site, kiln_range range, ulong bytes, uint kind,
                           uint hash, bool must_be_written) {
    kiln_note_in(kiln, site, range.offset, range.size, range.object, range.space, range.shift,
                 range.has_shadow, range.has_mask, range.shadow, range.mask, bytes, kind, hash,
                 must_be_written);
}

// An asynchronous copy counts as a write that races with nothing.
KILN_INLINE void kiln_note_copy(KILN_STATE, kiln_range range, ulong bytes) {
    if (!range.has_shadow || range.space != KILN_LOCAL || !bytes)
        return;
    ulong last = (range.offset + bytes - 1) >> range.shift;
    for (ulong i = (range.offset >> range.shift) + kiln->local_id; i <= last; i += kiln->group_size)
        range.shadow[i] |= KILN_WRITE << 3;
}

// Gets a barrier's flags. The barrier must also order the shadow memory.
KILN_INLINE uint kiln_fence(KILN_STATE, uint flags) {
    kiln->epochs[KILN_GLOBAL] += (flags & CLK_GLOBAL_MEM_FENCE) != 0;
    kiln->epochs[KILN_LOCAL] += (flags & CLK_LOCAL_MEM_FENCE) != 0;
    ulong either = kiln->epochs[KILN_GLOBAL] | kiln->epochs[KILN_LOCAL];
    if (either >> (48 - KILN_SITE_BITS - kiln->item_bits))
        kiln_limit(kiln, KILN_TOO_MANY_BARRIERS);
    return CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE;
}
