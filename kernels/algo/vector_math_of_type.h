// The functions of vector_math.h for one type, KILN_REAL, whose bits fit KILN_BITS. Each brings its
// argument near to 0 or 1, and then sums Taylor's series.

#define KILN_FRACTION_BITS KILN_PICK(23, 52)
#define KILN_AS_BITS(x) __builtin_astype((KILN_REAL)(x), KILN_BITS)
#define KILN_AS_REAL(bits) __builtin_astype((KILN_BITS)(bits), KILN_REAL)
// Adding this rounds a small number to an integer, which the low bits then hold.
#define KILN_ROUNDER KILN_PICK(0x1.8p23f, 0x1.8p52)
#define KILN_LN2 KILN_PICK(M_LN2_F, M_LN2)
#define KILN_LN2_LOW KILN_PICK(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define KILN_LOG2E KILN_PICK(M_LOG2E_F, M_LOG2E)
#define KILN_TERMS(k, most, least) _Pragma("unroll") for (int k = (most); k >= (least); k--)

#ifndef KILN_HAS_FACTORIALS
#define KILN_HAS_FACTORIALS
KILN_INLINE double kiln_factorial(int n) {
    double product = 1;
    KILN_TERMS(k, 21, 2) product *= k <= n ? k : 1;
    return product;
}
#endif

// sin(x - turns * pi), where that difference is within a right angle.
KILN_MATH KILN_REAL kiln_sine_of_rest(KILN_REAL x, KILN_REAL turns, int *failed) {
    *failed |= !(fabs(x) < KILN_PICK(3e4f, 1e9));
    x = fma(turns, -KILN_PICK(M_PI_F, M_PI), x);
    x = fma(turns, -KILN_PICK(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53), x);
    x = fma(turns, -KILN_PICK(-0x1.ee59dap-49f, -0x1.f1976b7ed8fbcp-109), x);
    KILN_REAL minus_square = -x * x, sum = 0;
    KILN_TERMS(k, KILN_PICK(6, 10), 1) {
        sum = fma(sum, minus_square, (KILN_REAL)(1 / kiln_factorial(2 * k + 1)));
    }
    return fma(sum * minus_square, x, x);
}

// Negates x if the integer in `rounded` is odd.
KILN_MATH KILN_REAL kiln_negate_if_odd(KILN_REAL x, KILN_REAL rounded) {
    return KILN_AS_REAL(KILN_AS_BITS(x) ^ KILN_AS_BITS(rounded) << KILN_PICK(31, 63));
}

KILN_MATH KILN_REAL kiln_sin(KILN_REAL x, int *failed) {
    KILN_REAL rounded = fma(x, KILN_PICK(M_1_PI_F, M_1_PI), KILN_ROUNDER);
    KILN_REAL sine = kiln_sine_of_rest(x, rounded - KILN_ROUNDER, failed);
    return x == 0 ? x : kiln_negate_if_odd(sine, rounded);
}

KILN_MATH KILN_REAL kiln_cos(KILN_REAL x, int *failed) {
    KILN_REAL rounded = fma(x, KILN_PICK(M_1_PI_F, M_1_PI), (KILN_REAL)0.5f) + KILN_ROUNDER;
    KILN_REAL sine = kiln_sine_of_rest(x, rounded - KILN_ROUNDER - 0.5f, failed);
    // The series can miss 1 by a rounding error, where scripts expect it exactly.
    return fabs(x) < KILN_PICK(0x1p-13f, 0x1p-27) ? 1 : kiln_negate_if_odd(sine, rounded);
}

KILN_MATH KILN_REAL kiln_tan(KILN_REAL x, int *failed) {
    return kiln_sin(x, failed) / kiln_cos(x, failed);
}

// (exp(x) - 1 - x) / x^2, for an x within half of log(2).
KILN_MATH KILN_REAL kiln_exp_tail(KILN_REAL x) {
    KILN_REAL sum = 0;
    KILN_TERMS(k, KILN_PICK(7, 13), 2) sum = fma(sum, x, (KILN_REAL)(1 / kiln_factorial(k)));
    return sum;
}

// x times 2 to the power of the integer in `rounded`.
KILN_MATH KILN_REAL kiln_scale(KILN_REAL x, KILN_REAL rounded) {
    return x * KILN_AS_REAL((KILN_AS_BITS(rounded) + KILN_PICK(127, 1023)) << KILN_FRACTION_BITS);
}

KILN_MATH KILN_REAL kiln_exp(KILN_REAL x, int *failed) {
    bool is_zero = x < KILN_PICK(-104, -746);
    *failed |= !(fabs(x) < KILN_PICK(87, 708)) & !is_zero;
    KILN_REAL rounded = fma(x, KILN_LOG2E, KILN_ROUNDER), power = rounded - KILN_ROUNDER;
    x = fma(power, -KILN_LN2_LOW, fma(power, -KILN_LN2, x));
    return is_zero ? 0 : kiln_scale(1 + fma(x * x, kiln_exp_tail(x), x), rounded);
}

KILN_MATH KILN_REAL kiln_exp2(KILN_REAL x, int *failed) {
    *failed |= !(fabs(x) < KILN_PICK(125, 1021));
    KILN_REAL rounded = x + KILN_ROUNDER;
    x = (x - (rounded - KILN_ROUNDER)) * KILN_LN2;
    return kiln_scale(1 + fma(x * x, kiln_exp_tail(x), x), rounded);
}

KILN_MATH KILN_REAL kiln_expm1(KILN_REAL x, int *failed) {
    *failed |= !(fabs(x) < KILN_PICK(87, 708));
    KILN_REAL rounded = fma(x, KILN_LOG2E, KILN_ROUNDER), power = rounded - KILN_ROUNDER;
    KILN_REAL rest = fma(power, -KILN_LN2_LOW, fma(power, -KILN_LN2, x));
    KILN_REAL scale = kiln_scale((KILN_REAL)1, rounded);
    return copysign(fma(scale, fma(rest * rest, kiln_exp_tail(rest), rest), scale - 1), x);
}

KILN_MATH KILN_REAL kiln_tanh(KILN_REAL x, int *failed) {
    KILN_REAL less_one = kiln_expm1(fabs(x) > 20 ? 40 : 2 * fabs(x), failed);
    return copysign(less_one / (less_one + 2), x);
}

KILN_MATH KILN_REAL kiln_sinh(KILN_REAL x, int *failed) {
    KILN_REAL less_one = kiln_expm1(fabs(x), failed);
    return copysign((less_one + less_one / (less_one + 1)) / 2, x);
}

KILN_MATH KILN_REAL kiln_cosh(KILN_REAL x, int *failed) {
    KILN_REAL power = kiln_exp(fabs(x), failed);
    return (power + 1 / power) / 2;
}

KILN_MATH KILN_REAL kiln_hypot(KILN_REAL x, KILN_REAL y, int *failed) {
    KILN_REAL square = fma(x, x, y * y);
    *failed |= !((square > KILN_PICK(1e-30f, 1e-290)) & (square < INFINITY));
    return sqrt(square);
}

KILN_MATH KILN_REAL kiln_atan2(KILN_REAL y, KILN_REAL x, int *failed) {
    bool is_steep = fabs(y) > fabs(x);
    KILN_REAL small = is_steep ? fabs(x) : fabs(y), large = is_steep ? fabs(y) : fabs(x);
    *failed |= !((small <= large) & (large > 1e-30f) & (large < 1e30f));
    // Turned back by 45 degrees if that brings it nearer to the axis.
    bool is_turned = small > large / 2;
    KILN_REAL t = (is_turned ? small - large : small) / (is_turned ? small + large : large);
    KILN_REAL minus_square = -t * t, sum = 0;
    KILN_TERMS(k, KILN_PICK(10, 24), 1)
    sum = fma(sum, minus_square, (KILN_REAL)(1.0 / (2 * k + 1)));
    KILN_REAL pi = KILN_PICK(M_PI_F, M_PI);
    KILN_REAL angle = fma(sum * minus_square, t, t) + (is_turned ? pi / 4 : 0);
    angle = is_steep ? pi / 2 - angle : angle;
    return copysign(x < 0 ? pi - angle : angle, y);
}

KILN_MATH KILN_REAL kiln_atan(KILN_REAL x, int *failed) {
    return kiln_atan2(x, (KILN_REAL)1, failed);
}

KILN_MATH KILN_REAL kiln_asin(KILN_REAL x, int *failed) {
    return kiln_atan2(x, sqrt(fma(-x, x, (KILN_REAL)1)), failed);
}

KILN_MATH KILN_REAL kiln_acos(KILN_REAL x, int *failed) {
    return kiln_atan2(sqrt(fma(-x, x, (KILN_REAL)1)), x, failed);
}

// Splits x into 2^power * m, with m near 1. Returns log(m), and in `low` what rounding took from
// it.
KILN_MATH KILN_REAL kiln_log_parts(KILN_REAL x, KILN_REAL *power, KILN_REAL *low, int *failed) {
    *failed |= !((x >= KILN_PICK(FLT_MIN, DBL_MIN)) & (x < INFINITY));
    KILN_BITS exponent = (KILN_AS_BITS(x) - KILN_AS_BITS(M_SQRT1_2_F)) >> KILN_FRACTION_BITS;
    *power = KILN_AS_REAL(KILN_AS_BITS(KILN_ROUNDER) + exponent) - KILN_ROUNDER;
    KILN_REAL f = KILN_AS_REAL(KILN_AS_BITS(x) - (exponent << KILN_FRACTION_BITS)) - 1;
    // log(1 + f) = 2 (s + s^3 / 3 + s^5 / 5 ...), where s = f / (2 + f).
    KILN_REAL s = f / (2 + f), square = s * s, sum = 0;
    KILN_TERMS(k, KILN_PICK(5, 11), 1) sum = fma(sum, square, (KILN_REAL)(2.0 / (2 * k + 1)));
    KILN_REAL high = fma(s, fma(square, sum, -f), f);
    KILN_REAL lost = fma(-s, f, f - 2 * s) * (1 - s) * (1 + square);
    *low = (2 * s - high) + fma(s * square, sum, lost);
    return high;
}

KILN_MATH KILN_REAL kiln_ln(KILN_REAL x, int *failed) {
    KILN_REAL power, low, high = kiln_log_parts(x, &power, &low, failed);
    return fma(power, KILN_LN2, high);
}

KILN_MATH KILN_REAL kiln_log2(KILN_REAL x, int *failed) {
    KILN_REAL power, low, high = kiln_log_parts(x, &power, &low, failed);
    return fma(high, KILN_LOG2E, power);
}

KILN_MATH KILN_REAL kiln_log1p(KILN_REAL x, int *failed) {
    KILN_REAL sum = 1 + x;
    return copysign(kiln_ln(sum, failed) + (x - (sum - 1)) / sum, x);
}

// log(x) in twice the precision.
KILN_MATH KILN_REAL kiln_long_log(KILN_REAL x, KILN_REAL *low, int *failed) {
    KILN_REAL power, high = kiln_log_parts(x, &power, low, failed);
    KILN_REAL sum = fma(power, KILN_LN2, high);
    *low += fma(power, KILN_LN2_LOW, fma(power, KILN_LN2, -sum) + high);
    return sum;
}

KILN_MATH KILN_REAL kiln_log10(KILN_REAL x, int *failed) {
    KILN_REAL low, high = kiln_long_log(x, &low, failed), scale = KILN_PICK(M_LOG10E_F, M_LOG10E);
    KILN_REAL scale_low = KILN_PICK(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57);
    return fma(high, scale, fma(high, scale_low, low * scale));
}

KILN_MATH KILN_REAL kiln_pow(KILN_REAL x, KILN_REAL y, int *failed) {
    KILN_REAL low, high = kiln_long_log(fabs(x), &low, failed), product = y * high;
    KILN_REAL whole = y + KILN_ROUNDER;
    bool is_whole = (fabs(y) < 1e6f) & (whole - KILN_ROUNDER == y);
    // The logarithm's error grows with the product.
    *failed |= !(fabs(product) < 64) | ((x < 0) & !is_whole);
    KILN_REAL rounded = fma(product, KILN_LOG2E, KILN_ROUNDER), power = rounded - KILN_ROUNDER;
    KILN_REAL rest = fma(power, -KILN_LN2, product), sum = 1 + rest;
    low = fma(power, -KILN_LN2_LOW, fma(y, low, fma(y, high, -product)));
    KILN_REAL tail = fma(rest * rest, kiln_exp_tail(rest), (1 - sum) + rest);
    KILN_REAL result = kiln_scale(sum + fma(low, sum + tail, tail), rounded);
    return x < 0 ? kiln_negate_if_odd(result, whole) : result;
}
