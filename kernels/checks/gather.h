// Questions to many work-items at once: one site's value, who wrote each element, and where a
// condition holds. The answers follow the rest of the log.

KILN_INLINE __global uchar *kiln_gather(KILN_STATE, uint size) {
    __global ulong *log = KILN_WORDS;
    kiln->occurrences++;
    if (!kiln->is_in_box || kiln->is_stopped ||
        (log[KILN_OCCURRENCE] && log[KILN_OCCURRENCE] != kiln->occurrences))
        return KILN_AT(KILN_SINK);
    *KILN_AT(log[KILN_REACHED] + kiln->slot) = 1;
    if (log[KILN_GATHERED_SIZE] != size)
        log[KILN_GATHERED_SIZE] = size;
    return KILN_AT(KILN_ANSWERS + kiln->slot * log[KILN_STRIDE]);
}

// The writer that comes last stays.
KILN_INLINE void kiln_note_writer(KILN_STATE, uint object, long offset, ulong bytes) {
    __global ulong *log = KILN_WORDS;
    if (!kiln_is_on_target(kiln, object, offset, bytes) || kiln->barriers > log[KILN_MAX_BARRIERS])
        return;
    long first = (long)KILN_OBJECT(object)[KILN_BIAS] + offset, stride = log[KILN_STRIDE];
    long end = min(first + (long)bytes, (long)log[KILN_TARGET_SIZE]);
    for (long element = max(first, 0L) / stride; element * stride < end; element++)
        ((__global uint *)KILN_AT(KILN_ANSWERS))[element] = kiln->rank + 1;
}

KILN_OUTLINE __global uchar *kiln_access(KILN_STATE, uint site, uint size, uint object, long offset,
                                         ulong bytes) {
    if (KILN_ONLY_APPENDS)
        return kiln_append(kiln, site, size, object, offset, bytes);
    if (kiln->is_recorded)
        return kiln_record(kiln, site, size, object, offset, bytes);
    if (site == KILN_WORDS[KILN_GATHERED])
        return kiln_gather(kiln, size);
    if (KILN_WORDS[KILN_NOTES_WRITERS] && KILN_SITE(site)[KILN_FLAGS] & KILN_STORES)
        kiln_note_writer(kiln, object, offset, bytes);
    return KILN_AT(KILN_SINK);
}

// A probe is a user's expression, evaluated at the passes from SEARCH_FROM to before SEARCH_TO.
#define KILN_BEGIN_PROBE                                                                           \
    uint kiln_code = kiln->code;                                                                   \
    if (++kiln->passes >= KILN_WORDS[KILN_SEARCH_FROM] &&                                          \
        kiln->passes < KILN_WORDS[KILN_SEARCH_TO] && kiln->is_in_box && !kiln->is_stopped) {       \
        kiln->code = 0;

#define KILN_END_PROBE                                                                             \
    kiln_end_probe(kiln, kiln_code);                                                               \
    }

KILN_INLINE void kiln_end_probe(KILN_STATE, uint code) {
    if (kiln->code && !KILN_WORDS[KILN_FAULT]) {
        KILN_WORDS[KILN_FAULT] = kiln->code;
        KILN_WORDS[KILN_FAULT + 1] = kiln->offset;
        KILN_WORDS[KILN_FAULT + 2] = kiln->size;
    }
    kiln->code = code;
}

// In a box of one work-item, it finds a pass. In a larger one, the first work-item from MIN_RANK
// on.
KILN_INLINE void kiln_note_hit(KILN_STATE) {
    __global ulong *log = KILN_WORDS;
    volatile __global uint *first = (__global uint *)(log + KILN_FIRST_HIT);
    if (kiln->code) // The condition has read out of bounds.
        return;
    if (log[KILN_IS_ONE_ITEM] && (!log[KILN_FOUND] || !log[KILN_SEARCH_NTH]))
        log[KILN_FOUND] = kiln->passes;
    else if (kiln->rank >= log[KILN_MIN_RANK] && *first < ~kiln->rank)
        atomic_max(first, ~kiln->rank);
}
