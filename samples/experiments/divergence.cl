// The work-items of a warp share one instruction stream. Where they go different ways, the warp
// takes each way in turn, with the others' lanes masked off.
#include <kiln/random.h>

// Says which way each item goes: `run` neighbours go the same way, and with 0 each tosses a coin.
kernel void deal(global uint *way, uint ways, uint run) {
    uint i = get_global_id(0);
    Random rng = random_stream(1, i);
    way[i] = run > 0 ? i / run % ways : random_below(&rng, ways);
}

kernel void write_if(global const uint *way, global int *out, global uint *writes) {
    int i = get_global_id(0);
    if (way[i] == 1) {
        out[i] = i;
        atomic_inc(writes);
    }
}

// The same cost for every way. The loop has no closed form and its length is unknown to the
// compiler, which therefore can neither drop it nor compute two ways and select.
static inline uint work(uint x, uint way, int steps) {
    for (int i = 0; i < steps; i++)
        x = (x ^ x >> 15) * (0x2c1b3c6dU + 2 * way) + 1;
    return x;
}

// Each case gets a copy of the loop, with its own constant.
#define CASE(way)                                                                                  \
    case way:                                                                                      \
        out[i] = work(i, way, steps);                                                              \
        break;
#define CASES_4(way) CASE(way) CASE(way + 1) CASE(way + 2) CASE(way + 3)
#define CASES_16(way) CASES_4(way) CASES_4(way + 4) CASES_4(way + 8) CASES_4(way + 12)

kernel void branch(global const uint *way, global uint *out, int steps) {
    uint i = get_global_id(0);
    switch (way[i]) {
        CASES_16(0)
        CASES_16(16)
    }
}

// The same results from one copy of the loop: the items differ in their data, not in their code.
kernel void no_branch(global const uint *way, global uint *out, int steps) {
    uint i = get_global_id(0);
    out[i] = work(i, way[i], steps);
}
