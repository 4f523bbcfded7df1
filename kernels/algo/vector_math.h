// Replaces the commonest mathematical built-ins, for a CPU driver whose own keep a loop from being
// vectorised. These have no branches and no special cases, and keep within OpenCL's error bounds.
// For an argument outside their range, such as NaN, they set *kiln_failed, which must be in scope.
#pragma once

#define KILN_INLINE static inline __attribute__((always_inline))
#define KILN_MATH KILN_INLINE __attribute__((overloadable))

// The constants are doubles, which KILN_REAL rounds at compile time. A series takes as many terms
// as the type's precision needs.
#define KILN_REAL float
#define KILN_BITS int
#define KILN_PICK(for_float, for_double) (for_float)
#include "vector_math_of_type.h"
#undef KILN_REAL
#undef KILN_BITS
#undef KILN_PICK

#define KILN_REAL double
#define KILN_BITS long
#define KILN_PICK(for_float, for_double) (for_double)
#include "vector_math_of_type.h"

#undef sin
#undef cos
#undef tan
#undef exp
#undef exp2
#undef log
#undef log2
#undef log10
#undef pow
#undef tanh
#define sin(x) kiln_sin(x, kiln_failed)
#define cos(x) kiln_cos(x, kiln_failed)
#define tan(x) kiln_tan(x, kiln_failed)
#define exp(x) kiln_exp(x, kiln_failed)
#define exp2(x) kiln_exp2(x, kiln_failed)
#define log(x) kiln_log(x, kiln_failed)
#define log2(x) kiln_log2(x, kiln_failed)
#define log10(x) kiln_log10(x, kiln_failed)
#define pow(x, y) kiln_pow(x, y, kiln_failed)
#define tanh(x) kiln_tanh(x, kiln_failed)
