// The body of <kiln/atomic.h>, which includes it once for each address space.

static inline float KILN_NAME(atomic_add_float)(volatile KILN_SPACE float *target, float value) {
#ifdef KILN_NATIVE_ADD
    float old;
    __asm__ volatile(KILN_NATIVE_ADD : "=f"(old) : "l"((ulong)target), "f"(value) : "memory");
    return old;
#else
    // Swaps in the sum unless another work-item came first. The first try guesses 0, since a plain
    // read would be a race. Bits are compared, since NaN equals no float.
    uint expected, found = 0;
    do {
        expected = found;
        found = atomic_cmpxchg((volatile KILN_SPACE uint *)target, expected,
                               as_uint(as_float(expected) + value));
    } while (found != expected);
    return as_float(found);
#endif
}

// Positive floats order as their bits do as ints, and negative ones backwards as uints, so these
// need no loop. A value of NaN changes nothing.
static inline float KILN_NAME(atomic_min_float)(volatile KILN_SPACE float *target, float value) {
    if (value == value && as_int(value) >= 0)
        return as_float(atomic_min((volatile KILN_SPACE int *)target, as_int(value)));
    return as_float(
        atomic_max((volatile KILN_SPACE uint *)target, value == value ? as_uint(value) : 0));
}

static inline float KILN_NAME(atomic_max_float)(volatile KILN_SPACE float *target, float value) {
    if (value == value && as_int(value) >= 0)
        return as_float(atomic_max((volatile KILN_SPACE int *)target, as_int(value)));
    return as_float(
        atomic_min((volatile KILN_SPACE uint *)target, value == value ? as_uint(value) : ~0u));
}

#undef KILN_SPACE
#undef KILN_NAME
#undef KILN_NATIVE_ADD
