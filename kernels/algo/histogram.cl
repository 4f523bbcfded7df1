// Counts numbers in equal bins. Each group takes `span` of them.
//
//   SCALAR       the type of the numbers
//   IS_FLOAT     set for float and double; or
//   BY_VALUE     set if each integer has a bin to itself
//   GROUP        work-items in a group
//   BATCH        numbers that a work-item reads at once
//   LOCAL_BINS   room in local memory
//   IS_CACHED    set if the bins do not fit there; or
//   HAS_SLICES   set for each group to count into a histogram of its own, in global memory

#include "histogram.h"

#define OUTSIDE UINT_MAX

#if defined(IS_FLOAT)

// `unit` is a power of two that brings `width`, the range times `unit`, near to 1.
#define RANGE_PARAMETERS SCALAR least, SCALAR most, SCALAR unit, SCALAR width
#define RANGE least, most, unit, width

uint find_bin(SCALAR number, uint bins, RANGE_PARAMETERS) {
    bool is_inside = (number >= least) & (number <= most);
    SCALAR scaled = is_inside ? (number * unit - least * unit) * bins : 0;
    int bin = scaled * (1 / width);
    // The reciprocal is rounded, which would put some numbers that lie just on an edge below it.
    bin += (bin + 1) * width <= scaled;
    bin -= (bin * width > scaled) & (bin > 0);
    return is_inside ? min((uint)bin, bins - 1) : OUTSIDE;
}

#else

// `whole` and `fraction` make bins / width in fixed point, with 64 bits after the point.
#define RANGE_PARAMETERS SCALAR least, SCALAR most, ulong width, ulong whole, ulong fraction
#define RANGE least, most, width, whole, fraction

uint find_bin(SCALAR number, uint bins, RANGE_PARAMETERS) {
    if (number < least || number > most)
        return OUTSIDE;
    ulong offset = (ulong)number - (ulong)least;
#ifdef BY_VALUE
    return offset;
#else
    // This is offset * bins / width or one less. Comparing in 128 bits settles which.
    ulong bin = offset * whole + mul_hi(offset, fraction);
    ulong edge_high = mul_hi(bin + 1, width), own_high = mul_hi(offset, (ulong)bins);
    bin += edge_high == own_high ? (bin + 1) * width <= offset * bins : edge_high < own_high;
    return min(bin, (ulong)bins - 1);
#endif
}

#endif

#ifdef IS_CACHED
// A place in local memory goes to the first bin that asks for it. Frequent bins are likely to be
// first, and those are the ones whose atomics would queue up in global memory.
void add_through_cache(local uint *own, volatile local uint *owners, uint bin,
                       global uint *counts) {
    uint place = bin * 0x9E3779B9u >> 16 & (LOCAL_BINS - 1), owner = atomic_or(owners + place, 0);
    if (owner == 0)
        owner = atomic_cmpxchg(owners + place, 0, bin + 1);
    if (owner == 0 || owner == bin + 1)
        add_to_bin(own, place);
    else
        atomic_inc(counts + bin);
}
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
count_in_bins(global const SCALAR *numbers, ulong count, uint span, global uint *counts, uint bins,
              RANGE_PARAMETERS) {
    ulong first = (ulong)get_group_id(0) * span;
    uint id = get_local_id(0), size = min(count - first, (ulong)span);
    numbers += first;
#if defined(HAS_SLICES)
    counts += get_group_id(0) * bins;
    for (uint bin = 0; bin < bins; bin++)
        counts[bin] = 0;
#elif defined(IS_CACHED)
    local uint own[LOCAL_BINS], owners[LOCAL_BINS];
    clear_bins(own, LOCAL_BINS);
    clear_bins(owners, LOCAL_BINS);
#else
    local uint own[LOCAL_BINS];
    clear_bins(own, bins);
#endif

    // A batch is vectorised on a CPU, and on a GPU its loads are all in flight at once.
    for (ulong start = id; start < size; start += BATCH * GROUP) {
        uint found[BATCH], length = min((size - start + GROUP - 1) / GROUP, (ulong)BATCH);
        if (length == BATCH) {
            for (ulong k = 0; k < BATCH; k++)
                found[k] = find_bin(numbers[start + k * GROUP], bins, RANGE);
        } else {
            for (ulong k = 0; k < BATCH; k++)
                found[k] = k < length ? find_bin(numbers[start + k * GROUP], bins, RANGE) : OUTSIDE;
        }
#pragma unroll 8
        for (uint k = 0; k < BATCH; k++) {
            if (found[k] == OUTSIDE)
                continue;
#if defined(HAS_SLICES)
            counts[found[k]]++;
#elif defined(IS_CACHED)
            add_through_cache(own, owners, found[k], counts);
#else
            add_to_bin(own, found[k]);
#endif
        }
    }

#if defined(IS_CACHED)
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint place = id; place < LOCAL_BINS; place += GROUP)
        if (own[place])
            atomic_add(counts + owners[place] - 1, own[place]);
#elif !defined(HAS_SLICES)
    flush_bins(own, bins, counts, 1);
#endif
}
