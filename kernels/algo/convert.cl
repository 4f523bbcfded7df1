// Converts numbers from one type to another. Half is only a way of storing floats, so it needs no
// extension.
//
//   FROM, TO             the two types
//   FROM_HALF, TO_HALF   set if that one is half
//   CONVERT              the built-in function that gives a TO, or a float or double for half

static inline __attribute__((always_inline)) void convert_one(global const void *source, ulong at,
                                                              global void *target) {
#ifdef FROM_HALF
    float number = vload_half(at, (global const half *)source);
#else
    FROM number = ((global const FROM *)source)[at];
#endif
#ifdef TO_HALF
    vstore_half_rte(CONVERT(number), at, (global half *)target);
#elif defined(NAN_TO_ZERO) // OpenCL only recommends that for saturating conversions.
    ((global TO *)target)[at] = isnan(number) ? 0 : CONVERT(number);
#else
    ((global TO *)target)[at] = CONVERT(number);
#endif
}

kernel void convert_numbers(global const void *source, ulong count, global void *target) {
    // A CPU's compiler makes vector code only under a test that is the same for the whole group.
    if ((get_group_id(0) + 1) * get_local_size(0) <= count)
        convert_one(source, get_global_id(0), target);
    else if (get_global_id(0) < count)
        convert_one(source, get_global_id(0), target);
}
