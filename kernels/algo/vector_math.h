// Replaces the commonest mathematical built-ins, for a CPU driver whose own keep a loop from being
// vectorised. These have no branches and no special cases, and keep within OpenCL's error bounds.
// For an argument outside their range, such as NaN, they set *kiln_failed, which must be in scope.
#pragma once

#define KILN_INLINE static inline __attribute__((always_inline))
#define KILN_WIDE __attribute__((min_vector_width(512))) // Or the compiler stops at 256 bits.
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

// PoCL's names are macros already, and this replaces them.
#define sin(...) kiln_sin(__VA_ARGS__, kiln_failed)
#define cos(...) kiln_cos(__VA_ARGS__, kiln_failed)
#define tan(...) kiln_tan(__VA_ARGS__, kiln_failed)
#define asin(...) kiln_asin(__VA_ARGS__, kiln_failed)
#define acos(...) kiln_acos(__VA_ARGS__, kiln_failed)
#define atan(...) kiln_atan(__VA_ARGS__, kiln_failed)
#define atan2(...) kiln_atan2(__VA_ARGS__, kiln_failed)
#define sinh(...) kiln_sinh(__VA_ARGS__, kiln_failed)
#define cosh(...) kiln_cosh(__VA_ARGS__, kiln_failed)
#define tanh(...) kiln_tanh(__VA_ARGS__, kiln_failed)
#define exp(...) kiln_exp(__VA_ARGS__, kiln_failed)
#define exp2(...) kiln_exp2(__VA_ARGS__, kiln_failed)
#define expm1(...) kiln_expm1(__VA_ARGS__, kiln_failed)
#define log(...) kiln_ln(__VA_ARGS__, kiln_failed)
#define log2(...) kiln_log2(__VA_ARGS__, kiln_failed)
#define log10(...) kiln_log10(__VA_ARGS__, kiln_failed)
#define log1p(...) kiln_log1p(__VA_ARGS__, kiln_failed)
#define pow(...) kiln_pow(__VA_ARGS__, kiln_failed)
#define hypot(...) kiln_hypot(__VA_ARGS__, kiln_failed)
