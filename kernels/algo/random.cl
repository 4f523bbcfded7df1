// Fills a buffer with what one stream of <kiln/random.h> gives, call after call. Each work-item
// jumps to its own four words of the stream, which cost one run of Philox.
//
//   TYPE, WORDS   the elements, and the 32-bit words that one takes
//   DRAW          the header's function for one of them
//   DRAW_PAIR     for floating types, its function for two normal values
#include "join.h"
#include <kiln/random.h>

#pragma OPENCL FP_CONTRACT OFF // Fusing would give other bits on some devices.

#define EACH (4 / WORDS)

static Random my_part(ulong seed, ulong stream) {
    Random rng = random_stream(seed, stream);
    random_seek(&rng, get_global_id(0) * 4);
    return rng;
}

// As one vector where it fits, so that neighbouring work-items write one run of memory.
static void store(global TYPE *out, ulong count, const TYPE *values) {
    ulong first = get_global_id(0) * EACH;
    if (first + EACH <= count) {
#if EACH == 4
        *(global JOIN(TYPE, 4) *)(out + first) =
            (JOIN(TYPE, 4))(values[0], values[1], values[2], values[3]);
#else
        *(global JOIN(TYPE, 2) *)(out + first) = (JOIN(TYPE, 2))(values[0], values[1]);
#endif
    } else {
        for (int i = 0; i < EACH; i++)
            if (first + i < count)
                out[first + i] = values[i];
    }
}

#ifdef DRAW_PAIR
kernel void uniform(global TYPE *out, ulong count, ulong seed, ulong stream, TYPE low, TYPE high) {
    Random rng = my_part(seed, stream);
    TYPE values[EACH];
    for (int i = 0; i < EACH; i++) {
        TYPE value = low + (high - low) * DRAW(&rng);
        values[i] = value < high ? value : low; // Rounding can reach the end that is left out.
    }
    store(out, count, values);
}

kernel void normal(global TYPE *out, ulong count, ulong seed, ulong stream, TYPE mean,
                   TYPE deviation) {
    Random rng = my_part(seed, stream);
    TYPE values[EACH];
    for (int i = 0; i < EACH; i += 2) {
        JOIN(TYPE, 2) pair = mean + deviation * DRAW_PAIR(&rng);
        values[i] = pair.x;
        values[i + 1] = pair.y;
    }
    store(out, count, values);
}
#else
// `choices` counts the values from `low` up; 0 stands for all that the type has.
kernel void uniform(global TYPE *out, ulong count, ulong seed, ulong stream, TYPE low,
                    TYPE choices) {
    Random rng = my_part(seed, stream);
    TYPE values[EACH];
    for (int i = 0; i < EACH; i++)
        values[i] = low + (choices ? mul_hi(DRAW(&rng), choices) : DRAW(&rng));
    store(out, count, values);
}

#if WORDS == 1
// One word an element would favour some values when there are many to choose from. This takes two.
kernel void below(global uint *out, ulong count, ulong seed, ulong stream, uint low, uint choices) {
    Random rng = my_part(seed, stream);
    for (ulong i = get_global_id(0) * 2; i < get_global_id(0) * 2 + 2 && i < count; i++)
        out[i] = low + random_below(&rng, choices);
}
#endif
#endif
