// Stores a script's expression in every element. Names start with KILN or kiln, because the
// script's own share the program. For "a * x" with a number and a buffer, the host defines:
//
//   KILN_EXPRESSION   a * x
//   KILN_PARAMETERS   , float kiln_1, global const float *kiln_2
//   KILN_NAMES        long i, float a, float x
//   KILN_VALUES(at)   at, kiln_1, kiln_2[at]
//
//   KILN_ELEMENT      the type of the result
//   KILN_ITEMS        elements for each work-item
//   KILN_HEADER       a file that the expression needs, if any
#ifdef KILN_HEADER
#include KILN_HEADER
#endif

// The expression sees values and no pointers, so it cannot reach outside a buffer.
KILN_ELEMENT kiln_evaluate(KILN_NAMES) {
    return (KILN_EXPRESSION);
}

kernel void map_elements(global KILN_ELEMENT *kiln_target, ulong kiln_count KILN_PARAMETERS) {
#if KILN_ITEMS == 1 // For CPUs, whose compilers make vector code of neighbouring work-items.
    ulong at = get_global_id(0);
    if ((get_group_id(0) + 1) * get_local_size(0) <= kiln_count) // The same for all of them.
        kiln_target[at] = kiln_evaluate(KILN_VALUES(at));
    else if (at < kiln_count)
        kiln_target[at] = kiln_evaluate(KILN_VALUES(at));
#else // For GPUs, which need several loads in flight from each work-item to keep memory busy.
    ulong stride = get_local_size(0),
          first = get_group_id(0) * stride * KILN_ITEMS + get_local_id(0);
    if (first + (KILN_ITEMS - 1) * stride < kiln_count) {
        KILN_ELEMENT results[KILN_ITEMS];
#pragma unroll
        for (uint k = 0; k < KILN_ITEMS; k++)
            results[k] = kiln_evaluate(KILN_VALUES(first + k * stride));
#pragma unroll
        for (uint k = 0; k < KILN_ITEMS; k++)
            kiln_target[first + k * stride] = results[k];
    } else {
        for (ulong at = first; at < kiln_count; at += stride)
            kiln_target[at] = kiln_evaluate(KILN_VALUES(at));
    }
#endif
}
