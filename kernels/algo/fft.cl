// The fast Fourier transform in Stockham's form, which needs no reordering at the end. Each step
// merges `radix` transforms into one that is `radix` times as long, by many small transforms
// called butterflies. A butterfly's inputs lie `span` apart and its outputs `done` apart; a step
// multiplies `done` by the radix and the last step has them equal, so it can work in place.
//
// Along y or z, both strides start at the distance between neighbours on that axis, `inner`. All
// three are powers of two, and are passed as their logarithms.
//
//   REAL, COMPLEX, TERMS   the precision, and how many terms of a sine's series it needs
//   LOG_HELD               a work-item holds 2^LOG_HELD points in registers
//   LOG_GROUP, LOG_POINTS  on a GPU: the size of a group, and the radix of a whole launch

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define HELD (1 << LOG_HELD)
#define LOW_BITS(value, count) ((value) & (((size_t)1 << (count)) - 1))

// Arrays stay in registers only if every index is known when compiling.
#define INLINE static inline __attribute__((always_inline))

INLINE COMPLEX times(COMPLEX a, COMPLEX b) {
    return (COMPLEX)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// exp(-2 pi i turn / 2^32). Whole quarter turns come off exactly, and Taylor's series does the
// rest: quicker than sincos(), and as accurate on every device.
INLINE COMPLEX root(uint turn) {
    uint quarters = (turn + (1u << 29)) >> 30;
    REAL angle = (REAL)as_int(turn - (quarters << 30)) * (PI / (1u << 31));
    REAL cosine = 1, sine = 1;
#pragma unroll
    for (int n = 2 * TERMS; n > 0; n -= 2) {
        cosine = 1 - angle * angle * ((REAL)1 / (n * (n - 1))) * cosine;
        sine = 1 - angle * angle * ((REAL)1 / (n * (n + 1))) * sine;
    }
    COMPLEX w = quarters & 1 ? (COMPLEX)(-angle * sine, -cosine) : (COMPLEX)(cosine, -angle * sine);
    return quarters & 2 ? -w : w;
}

// Turns input q of a butterfly by q * turn. Two roots give all the factors in a few products.
INLINE void twiddle(COMPLEX *points, int log_radix, uint turn) {
    COMPLEX one = root(turn), four = root(4 * turn), coarse = four, factor = one;
#pragma unroll
    for (int q = 1; q < HELD; q++) {
        if (q < 1 << log_radix)
            points[q] = times(points[q], factor);
        factor = q % 4 == 3 ? coarse : times(factor, one);
        coarse = q % 4 == 3 ? times(coarse, four) : coarse;
    }
}

// Transforms each run of 2^log_radix points, and leaves it in bit-reversed order.
INLINE void butterflies(COMPLEX *points, int log_radix) {
#pragma unroll
    for (int level = LOG_HELD - 1; level >= 0; level--) {
#pragma unroll
        for (int pair = 0; pair < HELD / 2; pair++) {
            int gap = 1 << level, low = 2 * pair - pair % gap;
            uint turn = (uint)(pair % gap) << (31 - level);
            if (level < log_radix) {
                COMPLEX rest = points[low] - points[low + gap];
                points[low] += points[low + gap];
                points[low + gap] = turn == 0          ? rest
                                    : turn == 1u << 30 ? (COMPLEX)(rest.y, -rest.x)
                                                       : times(rest, root(turn));
            }
        }
    }
}

INLINE int reversed(int q, int bits) {
    return ((q & 1) << 3 | (q & 2) << 1 | (q & 4) >> 1 | (q & 8) >> 3) >> (4 - bits);
}

// Where point q of butterfly number `which` lies, if its points are 2^log_stride apart.
INLINE size_t place(size_t which, uint q, int log_radix, int log_stride) {
    return (((which >> log_stride << log_radix) + q) << log_stride) + LOW_BITS(which, log_stride);
}

// The inverse transform is the forward one with the imaginary parts negated before and after. The
// factors `before` and `after` do that, and divide by the length.

#ifndef LOG_GROUP
// For CPUs: a launch is one step, and a work-item one butterfly.
kernel void fft_pass(global const COMPLEX *from, global COMPLEX *to, ulong count, int log_inner,
                     int log_span, int log_done, COMPLEX before, COMPLEX after) {
    size_t which = get_global_id(0);
    if (which >= count)
        return;
    COMPLEX points[HELD];
#pragma unroll
    for (int q = 0; q < HELD; q++)
        points[q] = before * from[place(which, 0, LOG_HELD, log_span) + ((size_t)q << log_span)];
    uint phase = (uint)(LOW_BITS(which, log_done) >> log_inner);
    if (phase != 0)
        twiddle(points, LOG_HELD, phase << (32 - LOG_HELD - log_done + log_inner));
    butterflies(points, LOG_HELD);
#pragma unroll
    for (int q = 0; q < HELD; q++)
        to[place(which, 0, LOG_HELD, log_done) + ((size_t)q << log_done)] =
            after * points[reversed(q, LOG_HELD)];
}
#else
// For GPUs: a launch is one step with a radix of up to thousands. A group loads a tile, whose
// columns are neighbouring butterflies, and does each as several small steps in local memory.
#define GROUP (1 << LOG_GROUP)
#define LOG_TILE (LOG_GROUP + LOG_HELD)
#define LOG_COLUMNS (LOG_TILE - LOG_POINTS)
#define PADDED(i) ((i) + ((i) >> 4) + ((i) >> 8)) // So that strides of 2^n meet different banks.

// The tile's point number `i` in the order of global memory, as its column and row.
INLINE uint2 in_memory_order(uint i, int log_stride) {
    int log_run = log_stride < LOG_COLUMNS ? log_stride : LOG_COLUMNS;
    return (uint2)((i >> (log_run + LOG_POINTS) << log_run) + (uint)LOW_BITS(i, log_run),
                   (uint)LOW_BITS(i >> log_run, LOG_POINTS));
}

// `log_merged` is the length that the steps within this tile have reached.
INLINE void tile_step(local COMPLEX *tile, int log_radix, int log_merged, int log_inner,
                      int log_done) {
    COMPLEX points[2 * HELD]; // The upper half is never used, but keeps every index in bounds.
    uint lane = get_local_id(0);
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        uint which = lane + (i >> log_radix) * GROUP, q = LOW_BITS(i, log_radix);
        points[i] = tile[PADDED(which + (q << (LOG_TILE - log_radix)))];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        uint which = lane + (i >> log_radix) * GROUP;
        size_t column = (get_group_id(0) << LOG_COLUMNS) + LOW_BITS(which, LOG_COLUMNS);
        int log_length = log_done - log_inner;
        uint phase = (uint)(LOW_BITS(column, log_done) >> log_inner) +
                     ((uint)LOW_BITS(which >> LOG_COLUMNS, log_merged) << log_length);
        if (LOW_BITS(i, log_radix) == 0 && log_length + log_merged > 0)
            twiddle(points + i, log_radix, phase << (32 - log_radix - log_merged - log_length));
    }
    butterflies(points, log_radix);
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        uint which = lane + (i >> log_radix) * GROUP,
             q = reversed(LOW_BITS(i, log_radix), log_radix);
        tile[PADDED((uint)place(which, q, log_radix, LOG_COLUMNS + log_merged))] = points[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
fft_pass(global const COMPLEX *from, global COMPLEX *to, ulong count, int log_inner, int log_span,
         int log_done, COMPLEX before, COMPLEX after) {
    local COMPLEX tile[PADDED(1 << LOG_TILE)];
    size_t first = get_group_id(0) << LOG_COLUMNS;
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        uint2 at = in_memory_order(get_local_id(0) + i * GROUP, log_span);
        tile[PADDED(at.x + (at.y << LOG_COLUMNS))] =
            first + at.x < count ? before * from[place(first + at.x, at.y, LOG_POINTS, log_span)]
                                 : (COMPLEX)(0);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // `to` may be `from`.

    for (int step = 0; step < LOG_POINTS / LOG_HELD; step++)
        tile_step(tile, LOG_HELD, step * LOG_HELD, log_inner, log_done);
#if LOG_POINTS % LOG_HELD
    tile_step(tile, LOG_POINTS % LOG_HELD, LOG_POINTS - LOG_POINTS % LOG_HELD, log_inner, log_done);
#endif

#pragma unroll
    for (int i = 0; i < HELD; i++) {
        uint2 at = in_memory_order(get_local_id(0) + i * GROUP, log_done);
        if (first + at.x < count)
            to[place(first + at.x, at.y, LOG_POINTS, log_done)] =
                after * tile[PADDED(at.x + (at.y << LOG_COLUMNS))];
    }
}
#endif

kernel void make_complex(global const REAL *from, global COMPLEX *to, ulong count) {
    size_t i = get_global_id(0);
    if (i < count)
        to[i] = (COMPLEX)(from[i], 0);
}
