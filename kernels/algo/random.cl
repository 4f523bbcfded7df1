// Fills a buffer with what one stream of <kiln/random.h> gives, call after call. Each part of the
// buffer jumps to its own four words of the stream, which cost one run of Philox.
//
//   TYPE, EACH    the elements, and how many a part has
//   DRAW          the header's function for one of them, or for two if IS_NORMAL
//   IS_REAL       set for float and double
//   IS_BELOW      set if DRAW takes the number of choices
//   PARTS         for each work-item
//   VECTOR_MATH   set to use vector_math.h
#include "join.h"

#ifdef VECTOR_MATH
// A call would keep the loop from being vectorised.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#include <kiln/random.h>
#pragma clang attribute pop

#include "vector_math.h"
#else
#include <kiln/random.h>
#define KILN_WIDE
#endif

#pragma OPENCL FP_CONTRACT OFF // Fusing would give other bits on some devices.

#define EACH_VALUE(i, step) _Pragma("unroll") for (int i = 0; i < EACH; i += (step))

// `first` and `second` are the mean and the deviation, or the ends of a real range. For integers
// they are the least value and the number of choices, where 0 stands for all that the type has.
static inline __attribute__((always_inline)) void draw(TYPE *values, ulong part, ulong seed,
                                                       ulong stream, TYPE first, TYPE second) {
    Random rng = random_stream(seed, stream);
    random_seek(&rng, part * 4);
#if defined(IS_NORMAL) && defined(VECTOR_MATH)
    // As in the header, whose vectors would keep the caller's loop from being vectorised.
    int ignored = 0, *kiln_failed = &ignored;
    EACH_VALUE(i, 2) {
        TYPE chance = EACH == 4 ? ((float)random_uint(&rng) + 0.5f) * 0x1p-32f
                                : 1 - JOIN(random_, TYPE)(&rng);
        TYPE radius = sqrt(fabs(2 * log(chance)));
        TYPE angle = (2 * JOIN(random_, TYPE)(&rng) - 1) * (TYPE)M_PI;
        values[i] = first + second * (radius * cos(angle));
        values[i + 1] = first + second * (radius * sin(angle));
    }
#elif defined(IS_NORMAL)
    EACH_VALUE(i, 2) {
        JOIN(TYPE, 2) pair = first + second * DRAW(&rng);
        values[i] = pair.x;
        values[i + 1] = pair.y;
    }
#elif defined(IS_REAL)
    EACH_VALUE(i, 1) {
        TYPE value = first + (second - first) * DRAW(&rng);
        values[i] = value < second ? value : first; // Rounding can reach the end that is left out.
    }
#elif defined(IS_BELOW)
    EACH_VALUE(i, 1) values[i] = first + DRAW(&rng, second);
#else
    EACH_VALUE(i, 1) {
        TYPE bits = DRAW(&rng);
        values[i] = first + (second ? mul_hi(bits, second) : bits);
    }
#endif
}

KILN_WIDE kernel void fill(global void *target, ulong count, ulong seed, ulong stream, TYPE first,
                           TYPE second) {
    global TYPE *out = target;
    ulong start = get_global_id(0) * PARTS, end = min(start + PARTS, count / EACH);
    TYPE values[EACH];
#ifdef VECTOR_MATH
#pragma clang loop vectorize_width(8)
#endif
    for (ulong part = start; part < end; part++) {
        draw(values, part, seed, stream, first, second);
#if PARTS == 1 // As one vector, so that neighbouring work-items write one run of memory.
        ((global JOIN(TYPE, EACH) *)out)[part] = JOIN(vload, EACH)(0, values);
#else
        EACH_VALUE(i, 1) out[part * EACH + i] = values[i];
#endif
    }
    if (get_global_id(0) == 0 && count % EACH) {
        draw(values, count / EACH, seed, stream, first, second);
        EACH_VALUE(i, 1) {
            if (i < count % EACH)
                out[count / EACH * EACH + i] = values[i];
        }
    }
}
