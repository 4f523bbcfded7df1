// For kernels that hold their data in vectors.
#pragma once
#include "join.h"

// Arrays stay in registers only if every index is known when compiling. Plain "unroll" would unroll
// in part before inlining has made the count a constant.
#ifndef IS_CHECKED
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#else // With the checks of `kiln check` in every copy, compiling would take minutes.
#define INLINE static __attribute__((noinline))
#define UNROLL
#endif

// Without it, clang splits the vectors of a function that is not inlined in half for AVX-512.
#if defined(__clang__) && defined(__x86_64__)
#define WHOLE_VECTORS __attribute__((min_vector_width(512)))
#else
#define WHOLE_VECTORS
#endif

// Declares a struct for reading and writing a vector, `all`, at any address. PoCL does not inline
// vload16().
#define UNALIGNED(vector, name)                                                                    \
    typedef struct __attribute__((packed, may_alias)) {                                            \
        vector all;                                                                                \
    } name

// Deals the lanes of two vectors alternately into two others.
#define INTERLEAVE(low, high, a, b)                                                                \
    ((low).even = (a).lo, (low).odd = (b).lo, (high).even = (a).hi, (high).odd = (b).hi)

// Transposes an array of LANES vectors.
#define TRANSPOSE(type, rows)                                                                      \
    UNROLL for (uint left = LANES; left > 1; left /= 2) {                                          \
        type dealt[LANES];                                                                         \
        UNROLL for (uint row = 0; row < LANES; row += 2)                                           \
            INTERLEAVE(dealt[row], dealt[row + 1], rows[row / 2], rows[(row + LANES) / 2]);        \
        UNROLL for (uint row = 0; row < LANES; row++) rows[row] = dealt[row];                      \
    }

#define REVERSED(vector) (vector).JOIN(BACKWARDS_, LANES)
#define BACKWARDS_4 s3210
#define BACKWARDS_8 s76543210
#define BACKWARDS_16 sfedcba9876543210

// Asks for a cache line. OpenCL's `prefetch` does nothing on PoCL, and cannot announce a write.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(pointer, will_write) __builtin_prefetch(pointer, will_write, 2)
#else
#define PREFETCH(pointer, will_write)
#endif
