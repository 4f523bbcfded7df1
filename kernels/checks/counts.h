// What a kernel does for a line profile. Every work-item counts its blocks in private memory. In
// the sampled work-groups it also logs its blocks and accesses, for src/profile/warps.c.
// features/line_profile/log.lua defines the log's layout.

KILN_INLINE bool kiln_is_active(KILN_STATE) {
    return true;
}

KILN_INLINE void kiln_fault(KILN_STATE, uint site, uint object, uint kind, long offset,
                            ulong size) {
    kiln->code = 1;
}

// One word is always left, as the end of the work-item's events.
KILN_INLINE void kiln_mark(KILN_STATE, uint site) {
    if (kiln->room > 2) {
        *kiln->next++ = site;
        kiln->room--;
    }
}

KILN_INLINE void kiln_block(KILN_STATE, uint site, uint counter) {
    kiln->counts[counter]++;
    kiln_mark(kiln, site);
}

// An offset, unlike an address, is the same on every driver.
KILN_INLINE void kiln_touch(KILN_STATE, uint site, kiln_range range, ulong address, uint first) {
    if (kiln->room > 2) {
        ulong offset = (range.object ? range.offset : address) + first;
        *kiln->next++ = site | range.object << 16 | (uint)(offset >> 32) << 26;
        *kiln->next++ = offset;
        kiln->room -= 2;
    }
}

KILN_INLINE void kiln_count_copy(KILN_STATE, uint counter, ulong elements) {
    kiln->counts[counter] += kiln->lane ? 0 : elements;
}

// Returns whether the work-group is to run. One of each 1 << SHIFT may be sampled.
KILN_INLINE bool kiln_start(KILN_STATE) {
    __global uint *log = kiln->log;
    ulong group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
                  get_group_id(0);
    ulong stratum = group >> log[KILN_SHIFT];
    __global uint *slot = log + KILN_SLOTS + stratum * KILN_SLOT_WORDS;
    bool is_sampled = group - (stratum << log[KILN_SHIFT]) + 1 == slot[KILN_MEMBER];
    kiln->lane = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                 get_local_id(0);
    kiln->room = is_sampled ? slot[KILN_CAPACITY] : 0;
    kiln->next = log + slot[KILN_FIRST] + kiln->lane * kiln->room;
    kiln->slot = is_sampled ? slot - log : 0;
#ifdef KILN_IS_GPU
    kiln->row = (kiln->lane + (uint)group * 32) % KILN_ROWS; // A warp's atomics are adjacent.
#else
    kiln->row = (uint)group * 8 % KILN_ROWS; // Each core has a cache line to itself.
#endif
    if (log[KILN_ASKS_GROUP] && !group && !kiln->lane)
        for (uint axis = 0; axis < 3; axis++)
            log[KILN_GROUP + axis] = get_local_size(axis);
    return is_sampled || log[KILN_RUNS_ALL];
}

#define KILN_BEGIN(local_bytes, has_barrier)                                                       \
    kiln_state kiln_own = {kiln_log, kiln_launch};                                                 \
    KILN_STATE = &kiln_own;                                                                        \
    if (!kiln_start(kiln))                                                                         \
        return;

// Not every device has atomic functions for 64 bits.
static __attribute__((noinline)) void kiln_add_total(volatile __global uint *total, ulong amount) {
    uint low = amount, old = atomic_add(total, low), high = (amount >> 32) + (old + low < old);
    if (high)
        atomic_add(total + 1, high);
}

KILN_INLINE void kiln_paint(__global uint *log, float cost) {
    ulong rank = (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) -
                 get_global_offset(0);
    ulong x = rank % log[KILN_ROW_ITEMS], y = rank / log[KILN_ROW_ITEMS];
    uint step = log[KILN_PICTURE_STEP], width = log[KILN_PICTURE_SIZE],
         height = log[KILN_PICTURE_SIZE + 1];
    if (get_global_id(2) - get_global_offset(2) == get_global_size(2) / 2 && x % step == 0 &&
        y % step == 0 && y / step < height)
        log[KILN_PICTURE + y / step * width + x / step] = as_uint(cost);
}

// Constant indices keep the counts in registers, but a CPU takes long to compile many copies.
#if defined KILN_IS_GPU || KILN_COUNTERS <= 32
#define KILN_EACH_COUNTER _Pragma("unroll") for (uint i = 0; i < KILN_COUNTERS; i++)
#else
#define KILN_EACH_COUNTER _Pragma("nounroll") for (uint i = 0; i < KILN_COUNTERS; i++)
#endif

// A total gets only what a count differs by from the usual one, so most work-items add nothing.
KILN_INLINE void kiln_finish(KILN_STATE) {
    __global uint *log = kiln->log;
    if (log[KILN_IS_TRIAL] && !kiln->slot)
        return;
    KILN_EACH_COUNTER {
        ulong excess = (ulong)kiln->counts[i] - log[KILN_USUAL + i];
        if (excess)
            kiln_add_total(log + KILN_TOTALS + 2 * (i * KILN_ROWS + kiln->row), excess);
    }
    if (!log[KILN_IS_TRIAL] && !log[KILN_ROW_ITEMS])
        return;
    ulong sum = 0;
    KILN_EACH_COUNTER sum += (ulong)kiln->counts[i] * log[KILN_WEIGHTS + i];
    uint length = sum >> 32 ? UINT_MAX : sum;
    if (!log[KILN_IS_TRIAL])
        kiln_paint(log, sum);
    else if (log[kiln->slot + KILN_LENGTH] < length)
        atomic_max(log + kiln->slot + KILN_LENGTH, length);
}

#define KILN_END kiln_finish(kiln);
