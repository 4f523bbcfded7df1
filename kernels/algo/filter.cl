// One pass of a separable filter. The data is planes of `length` lines, each of `inner` scalars,
// and each line becomes a weighted sum of the lines about it. That covers every axis and vector
// width: along x a line is one element's lanes, and along y it is a whole row.
//
//   REAL       the precision
//   FROM, TO   the types that are read and written; FROM_HALF and TO_HALF say that they are half
//   TO_INTEGER that TO is one; LEAST and MOST give its range if it has up to 16 bits
//   GROUP      on a GPU, the size of a group

#include "simd.h"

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

#ifdef FROM_HALF
#define READ(pointer) vload_half(0, pointer)
#else
#define READ(pointer) *(pointer)
#endif

#if defined(TO_HALF)
#define WRITE(pointer, sum) vstore_half(sum, 0, pointer)
#elif defined(TO_INTEGER)
#define WRITE(pointer, sum) *(pointer) = JOIN(convert_, JOIN(TO, _sat_rte))(sum)
#else
#define WRITE(pointer, sum) *(pointer) = sum
#endif

#ifdef GROUP
#define EACH 8
#define TILE (GROUP * EACH)

// A group makes a tile of TILE scalars, 2^log_width across. It loads the lines that the tile needs
// into local memory once, where every weight finds them. Long filters take several rounds.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
filter(global const void *source, global void *target, long inner, long length,
       global const REAL *weights, int taps, int edge, int log_width, uint across, uint down) {
    local REAL window[2 * TILE];
    global const FROM *in = source;
    global TO *out = target;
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
            window[i] = line >= 0 && column < inner ? READ(in + origin + line * inner) : 0;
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
            WRITE(out + origin + line * inner, sums[i]);
    }
}

#else
#define LANES 16
#define AHEAD 1024 // Scalars to prefetch: the lines lie too far apart for a processor to follow.
#define EACH 8     // Vectors of sums, which keep a processor's adders busy.

typedef JOIN(REAL, LANES) Reals;
UNALIGNED(Reals, Run);

INLINE void read_run(local REAL *to, global const FROM *from, long count, long ahead) {
    long i = 0;
#ifndef FROM_HALF
    UNALIGNED(JOIN(FROM, LANES), Stored);
    for (; i + LANES <= count; i += LANES) {
        PREFETCH(from + i + ahead, 0);
        ((local Run *)(to + i))->all =
            __builtin_convertvector(((global const Stored *)(from + i))->all, Reals);
    }
#endif
    for (; i < count; i++)
        to[i] = READ(from + i);
}

INLINE void write_run(global TO *to, local const REAL *from, long count, long ahead) {
    long i = 0;
#if !defined(TO_HALF) && (!defined(TO_INTEGER) || defined(MOST))
    UNALIGNED(JOIN(TO, LANES), Stored);
    for (; i + LANES <= count; i += LANES) {
        PREFETCH(to + i + ahead, 1);
        Reals sums = ((local const Run *)(from + i))->all;
#ifdef MOST // PoCL takes many times as long to round and saturate. The sum has no fraction bits.
        sums = sums < LEAST ? LEAST : sums > MOST ? MOST : sums;
        JOIN(int, LANES) rounded = JOIN(as_int, LANES)(sums + 0x1.8p23f);
        ((global Stored *)(to + i))->all = __builtin_convertvector(rounded, JOIN(TO, LANES));
#else
        ((global Stored *)(to + i))->all = sums;
#endif
    }
#endif
    for (; i < count; i++)
        WRITE(to + i, from[i]);
}

// A work-item makes `lines` lines of `width` scalars. It copies those that it needs side by side,
// so that what a weight multiplies is a run of the window, whichever lines that belongs to.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
filter(global const void *source, global void *target, long inner, long length,
       global const REAL *weights, int taps, int edge, int width, int lines,
       local JOIN(REAL, LANES) * vectors) {
    local REAL *window = (local REAL *)vectors;
    long column = get_global_id(0) * width, top = get_global_id(1) * lines;
    global const FROM *in =
        (global const FROM *)source + get_global_id(2) * length * inner + column;
    global TO *out = (global TO *)target + (get_global_id(2) * length + top) * inner + column;
    long used = min((long)width, inner - column), count = min((long)lines, length - top);

    long needed = count + taps - 1, ahead = AHEAD / width * inner;
    for (long i = 0, whole; i < needed; i += whole) {
        long wanted = top + i - taps / 2, line = resolve(wanted, length, edge);
        whole = width == inner && line == wanted && line >= 0 ? min(needed - i, length - line) : 1;
        long filled = line < 0 ? 0 : whole * used;
        read_run(window + i * width, in + max(line, 0l) * inner, filled, ahead);
        for (; filled < width; filled++)
            window[i * width + filled] = 0;
    }
    for (int i = 0; i < EACH; i++) // The last sums read past the end.
        ((local Run *)(window + needed * width))[i].all = 0;

    for (long first = 0; first < count * width; first += EACH * LANES) {
        Reals sums[EACH]; // With an initialiser, rusticl prints a warning.
#pragma unroll
        for (int i = 0; i < EACH; i++)
            sums[i] = 0;
        for (int tap = 0; tap < taps; tap++) {
            local const Run *runs = (local const Run *)(window + first + tap * width);
#pragma unroll
            for (int i = 0; i < EACH; i++)
                sums[i] += weights[tap] * runs[i].all;
        }
#pragma unroll
        for (int i = 0; i < EACH; i++)
            vectors[first / LANES + i] = sums[i]; // No later sum reads this far back.
    }

    long whole = width == inner ? count : 1;
    for (long i = 0; i < count; i += whole)
        write_run(out + i * inner, window + i * width, whole * used, ahead);
}
#endif
