// Stores a script's expression in every element. See expression.h for the other macros.
//
//   KILN_ITEMS       elements for each work-item
//   KILN_RUN_ITEMS   the same with KILN_VECTOR_MATH
#include "expression.h"

kernel void map_elements(global KILN_ELEMENT *kiln_target, ulong kiln_count KILN_PARAMETERS) {
#if defined(KILN_VECTOR_MATH)
    KILN_ELEMENT results[KILN_RUN];
    ulong end = min((get_global_id(0) + 1) * KILN_RUN_ITEMS, kiln_count);
    for (ulong first = get_global_id(0) * KILN_RUN_ITEMS; first < end; first += KILN_RUN) {
        uint count = min(end - first, (ulong)KILN_RUN);
        kiln_evaluate_run(results, first, count KILN_ARGUMENTS);
        for (ulong k = 0; k < count; k++)
            kiln_target[first + k] = results[k];
    }
#elif KILN_ITEMS == 1 // For CPUs, whose compilers make vector code of neighbouring work-items.
    ulong at = get_global_id(0);
    if ((get_group_id(0) + 1) * get_local_size(0) <= kiln_count) // The same for all of them.
        kiln_target[at] = KILN_VALUE(at);
    else if (at < kiln_count)
        kiln_target[at] = KILN_VALUE(at);
#else // For GPUs, which need several loads in flight from each work-item to keep memory busy.
    ulong stride = get_local_size(0),
          first = get_group_id(0) * stride * KILN_ITEMS + get_local_id(0);
    if (first + (KILN_ITEMS - 1) * stride < kiln_count) {
        KILN_ELEMENT results[KILN_ITEMS];
#pragma unroll
        for (uint k = 0; k < KILN_ITEMS; k++)
            results[k] = KILN_VALUE(first + k * stride);
#pragma unroll
        for (uint k = 0; k < KILN_ITEMS; k++)
            kiln_target[first + k * stride] = results[k];
    } else {
        for (ulong at = first; at < kiln_count; at += stride)
            kiln_target[at] = KILN_VALUE(at);
    }
#endif
}
