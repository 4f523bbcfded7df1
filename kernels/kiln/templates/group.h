// The body of <kiln/group.h>, which includes it once for each type.

// Folds the upper half of the values onto the lower until one is left. It keeps the lesser of each
// pair if `keep` is -1, the greater if 1, and the sum if 0. Only a sum keeps a NaN.
static inline KILN_TYPE KILN_NAME(kiln_group_fold)(KILN_TYPE value, local KILN_TYPE *scratch,
                                                   int keep) {
    uint rank = kiln_group_rank(), count = kiln_group_size();
    scratch[rank] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (count > 1) {
        uint kept = (count + 1) / 2;
        if (rank + kept < count) {
            KILN_TYPE a = scratch[rank], b = scratch[rank + kept];
            bool takes_b = (keep < 0 ? b < a : b > a) || isnan((float)a);
            scratch[rank] = keep == 0 ? a + b : takes_b ? b : a;
        }
        count = kept;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = scratch[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

static inline KILN_TYPE KILN_NAME(group_sum)(KILN_TYPE value, local KILN_TYPE *scratch) {
    return KILN_NAME(kiln_group_fold)(value, scratch, 0);
}

static inline KILN_TYPE KILN_NAME(group_min)(KILN_TYPE value, local KILN_TYPE *scratch) {
    return KILN_NAME(kiln_group_fold)(value, scratch, -1);
}

static inline KILN_TYPE KILN_NAME(group_max)(KILN_TYPE value, local KILN_TYPE *scratch) {
    return KILN_NAME(kiln_group_fold)(value, scratch, 1);
}

// Each round doubles how far back a sum reaches (Hillis and Steele). Gives the running sum of the
// work-item `behind` places before this one.
static inline KILN_TYPE KILN_NAME(kiln_group_scan)(KILN_TYPE value, local KILN_TYPE *scratch,
                                                   uint behind) {
    uint rank = kiln_group_rank(), count = kiln_group_size();
    scratch[rank] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint reach = 1; reach < count; reach *= 2) {
        if (rank >= reach)
            value += scratch[rank - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[rank] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = rank >= behind ? scratch[rank - behind] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

// The sum of this work-item's value and those before it, with x varying fastest.
static inline KILN_TYPE KILN_NAME(group_scan)(KILN_TYPE value, local KILN_TYPE *scratch) {
    return KILN_NAME(kiln_group_scan)(value, scratch, 0);
}

// The sum of those before it alone.
static inline KILN_TYPE KILN_NAME(group_scan_exclusive)(KILN_TYPE value, local KILN_TYPE *scratch) {
    return KILN_NAME(kiln_group_scan)(value, scratch, 1);
}

#undef KILN_TYPE
#undef KILN_NAME
