// One pass of a separable filter. The data is planes of `length` lines, each of `inner` scalars,
// and each line becomes a weighted sum of the lines about it. That covers every axis and vector
// width: along x a line is one element's lanes, and along y it is a whole row.
//
//   REAL     the precision
//   GROUP    on a GPU, the size of a group
//   STORED   for `widen` and `narrow`, the type that the script's memory holds

#include "join.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum {
    CLAMP,
    WRAP,
    MIRROR,
    ZERO
};

// The line that stands in for one beyond the ends, or -1 for zeros.
static long resolve(long line, long length, int edge) {
    if (line >= 0 && line < length)
        return line;
    if (edge == CLAMP || edge == ZERO)
        return edge == ZERO ? -1 : line < 0 ? 0 : length - 1;
    long period = edge == WRAP ? length : 2 * length;
    line %= period;
    line += line < 0 ? period : 0;
    return line < length ? line : period - 1 - line;
}

#if defined(STORED)

kernel void widen(global const STORED *in, global REAL *out, ulong count) {
    size_t i = get_global_id(0);
    if (i < count)
#ifdef IS_HALF
        out[i] = vload_half(i, in);
#else
        out[i] = in[i];
#endif
}

kernel void narrow(global const REAL *in, global STORED *out, ulong count) {
    size_t i = get_global_id(0);
    if (i < count)
#ifdef IS_HALF
        vstore_half(in[i], i, out);
#else
        out[i] = JOIN(convert_, JOIN(STORED, _sat_rte))(in[i]);
#endif
}

#elif defined(GROUP)
#define EACH 8
#define TILE (GROUP * EACH)

// A group makes a tile of TILE scalars, 2^log_width across. It loads the lines that the tile needs
// into local memory once, where every weight finds them. Long filters take several rounds.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
filter(global const REAL *in, global REAL *out, long inner, long length, global const REAL *weights,
       int taps, int edge, int log_width, uint across, uint down) {
    local REAL window[2 * TILE];
    int lane = get_local_id(0), lines = TILE >> log_width;
    uint group = get_group_id(0);
    long column = ((long)(group % across) << log_width) + (lane & ((1 << log_width) - 1));
    long top = (long)(group / across % down) * lines;
    long origin = group / across / down * length * inner + column;

    REAL sums[EACH] = {0};
    for (int first = 0; first < taps; first += lines) {
        int count = min(taps - first, lines);
        for (int i = lane; i < (lines + count - 1) << log_width; i += GROUP) {
            long line = resolve(top + (i >> log_width) + first - taps / 2, length, edge);
            window[i] = line >= 0 && column < inner ? in[origin + line * inner] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int tap = 0; tap < count; tap++) {
            REAL weight = weights[first + tap];
#pragma unroll
            for (int i = 0; i < EACH; i++)
                sums[i] += weight * window[lane + i * GROUP + (tap << log_width)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        long line = top + ((lane + i * GROUP) >> log_width);
        if (line < length && column < inner)
            out[origin + line * inner] = sums[i];
    }
}

#else
#define RUN JOIN(REAL, 16)

// A vector that may lie anywhere. PoCL does not inline vload16().
typedef struct __attribute__((packed, may_alias)) {
    RUN scalars;
} Unaligned;

// A work-item makes 16 neighbouring scalars as one vector. Away from the ends, what a weight
// multiplies is another run of 16, whichever lines they belong to.
kernel void filter(global const REAL *in, global REAL *out, long inner, long length,
                   global const REAL *weights, int taps, int edge) {
    long size = inner * length, first = get_global_id(0) * 16;
    if (first >= size)
        return;
    in += get_global_id(1) * size;
    out += get_global_id(1) * size;
    long line = first / inner, column = first % inner;
    union {
        RUN all;
        REAL each[16];
    } gathered;

    RUN sums = 0;
    for (int tap = 0; tap < taps; tap++) {
        long shift = tap - taps / 2, from = first + shift * inner;
        if (from >= 0 && from + 16 <= size) {
            sums += weights[tap] * ((global const Unaligned *)(in + from))->scalars;
            continue;
        }
        for (long i = 0, y = line + shift, x = column; i < 16; i++) {
            long source = resolve(y, length, edge);
            gathered.each[i] = source >= 0 ? in[source * inner + x] : 0;
            x = x + 1 < inner ? x + 1 : 0;
            y += x == 0;
        }
        sums += weights[tap] * gathered.all;
    }

    gathered.all = sums;
    if (first + 16 <= size)
        ((global Unaligned *)(out + first))->scalars = sums;
    else
        for (long i = first; i < size; i++)
            out[i] = gathered.each[i - first];
}
#endif
