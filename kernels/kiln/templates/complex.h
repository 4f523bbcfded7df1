// The body of <kiln/complex.h>, which includes it once for each precision.

static inline KILN_COMPLEX KILN_NAME(_mul)(KILN_COMPLEX a, KILN_COMPLEX b) {
    return (KILN_COMPLEX)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static inline KILN_COMPLEX KILN_NAME(_conj)(KILN_COMPLEX z) {
    return (KILN_COMPLEX)(z.x, -z.y);
}

// The square of the magnitude, which needs no root.
static inline KILN_REAL KILN_NAME(_norm)(KILN_COMPLEX z) {
    return z.x * z.x + z.y * z.y;
}

static inline KILN_REAL KILN_NAME(_abs)(KILN_COMPLEX z) {
    return hypot(z.x, z.y);
}

static inline KILN_REAL KILN_NAME(_arg)(KILN_COMPLEX z) {
    return atan2(z.y, z.x);
}

static inline KILN_COMPLEX KILN_NAME(_div)(KILN_COMPLEX a, KILN_COMPLEX b) {
    KILN_REAL scale = fabs(b.x) + fabs(b.y); // Keeps the squares from overflowing.
    b /= scale;
    return KILN_NAME(_mul)(a / scale, KILN_NAME(_conj)(b)) / KILN_NAME(_norm)(b);
}

static inline KILN_COMPLEX KILN_NAME(_polar)(KILN_REAL magnitude, KILN_REAL angle) {
    return magnitude * (KILN_COMPLEX)(cos(angle), sin(angle));
}

static inline KILN_COMPLEX KILN_NAME(_exp)(KILN_COMPLEX z) {
    return KILN_NAME(_polar)(exp(z.x), z.y);
}

static inline KILN_COMPLEX KILN_NAME(_log)(KILN_COMPLEX z) {
    return (KILN_COMPLEX)(log(KILN_NAME(_abs)(z)), KILN_NAME(_arg)(z));
}

static inline KILN_COMPLEX KILN_NAME(_sqrt)(KILN_COMPLEX z) {
    // The smaller part comes from the larger, since subtracting would cancel its digits.
    KILN_REAL larger = sqrt(KILN_NAME(_abs)(z) / 2 + fabs(z.x) / 2);
    KILN_REAL smaller = larger > 0 ? fabs(z.y) / (2 * larger) : 0;
    return z.x >= 0 ? (KILN_COMPLEX)(larger, copysign(smaller, z.y))
                    : (KILN_COMPLEX)(smaller, copysign(larger, z.y));
}

static inline KILN_COMPLEX KILN_NAME(_pow)(KILN_COMPLEX z, KILN_COMPLEX power) {
    if (power.x == 0 && power.y == 0)
        return (KILN_COMPLEX)(1, 0);
    if (z.x == 0 && z.y == 0)
        return z;
    return KILN_NAME(_exp)(KILN_NAME(_mul)(power, KILN_NAME(_log)(z)));
}

static inline KILN_COMPLEX KILN_NAME(_sin)(KILN_COMPLEX z) {
    return (KILN_COMPLEX)(sin(z.x) * cosh(z.y), cos(z.x) * sinh(z.y));
}

static inline KILN_COMPLEX KILN_NAME(_cos)(KILN_COMPLEX z) {
    return (KILN_COMPLEX)(cos(z.x) * cosh(z.y), -sin(z.x) * sinh(z.y));
}

#undef KILN_REAL
#undef KILN_COMPLEX
#undef KILN_NAME
