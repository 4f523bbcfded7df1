// A pass of fft.h for GPUs. The points stay in registers, and go through local memory only to
// change hands between steps.
//
//   POINTS, COLUMNS, THREADS   the length of a column, those of a group, and the work-items of each
//   PITCH                      the distance between columns in local memory
//   FIRST_RADIX, STEPS         a list of STEP(radix, length merged so far, next radix or 0)
//   FLAGS                      those of the pass
//   READS_ACROSS, WRITES_ACROSS   whether neighbours in memory are in different columns
#include "fft.h"

#define PADDED(q) ((q) + (q) / 32) // So that strides of 2^n meet different banks.

// The butterflies of a step that are this work-item's. Number `which` has its points from `own`.
#define EACH_BUTTERFLY(radix, thread)                                                              \
    UNROLL for (uint own = 0; own < (POINTS / radix + THREADS - 1) / THREADS * radix;              \
                own += radix) if (IS_BUTTERFLY(radix, WHICH(radix, thread)))
#define WHICH(radix, thread) (thread + own / radix * THREADS)
#define IS_BUTTERFLY(radix, which) (POINTS / radix % THREADS == 0 || which < POINTS / radix)

// Runs `statement` for each `point` that the work-item holds, with `q` as its place in the column
// before a step, or after it.
#define EACH_POINT(radix, thread, stride, statement)                                               \
    EACH_BUTTERFLY(radix, thread) {                                                                \
        uint which = WHICH(radix, thread);                                                         \
        UNROLL for (uint k = 0; k < radix; k++) {                                                  \
            uint q = (radix * (which / (stride)) + k) * (stride) + which % (stride);               \
            Point *point = points + own + k;                                                       \
            statement;                                                                             \
        }                                                                                          \
    }

// Which part of which column a work-item has.
typedef struct {
    uint thread, start;
    Column column;
} Share;

INLINE void find_share(Share *share, const Pass *pass, bool is_across) {
    uint id = get_local_id(0), column = is_across ? id % COLUMNS : id / THREADS;
    share->thread = (is_across ? id / COLUMNS : id) % THREADS;
    share->start = column * PITCH;
    locate(&share->column, pass, (INDEX)get_group_id(0) * COLUMNS + column);
}

INLINE void merge(Point *points, const Pass *pass, const Share *share, uint radix, uint merged) {
    Point roots[MAX_RADIX], powers[MAX_RADIX];
    list_roots(roots, radix);
    EACH_BUTTERFLY(radix, share->thread) {
        if (merged > 1 || pass->done > 1) {
            uint phase = share->column.phase + WHICH(radix, share->thread) % merged * pass->done;
            list_powers(powers, radix, phase * (POINTS / merged / radix), pass->done * POINTS,
                        pass->unit);
            UNROLL for (uint k = 1; k < radix; k++) points[own + k] =
                times(points[own + k], powers[k]);
        }
        butterfly(points + own, radix, roots);
    }
}

// The real parts go first and the imaginary parts after them, so that twice the points fit.
INLINE void exchange(Point *points, local REAL *tile, const Share *old, const Share *new,
                     uint radix, uint merged, uint next) {
    EACH_POINT(radix, old->thread, merged, tile[old->start + PADDED(q)] = point->x)
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // `to` may be `from`.
    EACH_POINT(next, new->thread, POINTS / next, point->x = tile[new->start + PADDED(q)])
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_POINT(radix, old->thread, merged, tile[old->start + PADDED(q)] = point->y)
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_POINT(next, new->thread, POINTS / next, point->y = tile[new->start + PADDED(q)])
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void run_step(Point *points, local REAL *tile, const Pass *pass, const Share *old,
                     const Share *new, uint radix, uint merged, uint next) {
    merge(points, pass, old, radix, merged);
    if (next == 0) {
        EACH_POINT(radix, old->thread, merged, store(pass, &old->column, q, *point))
        return;
    }
    if (radix * merged == POINTS) // Between the two transforms of a convolution.
        EACH_POINT(radix, old->thread, merged, *point = conjugate_product(*point, pass->filter[q]))
    exchange(points, tile, old, new, radix, merged, next);
}

kernel __attribute__((reqd_work_group_size(COLUMNS * THREADS, 1, 1))) void
fft_pass(PASS_PARAMETERS) {
    local REAL tile[COLUMNS * PITCH];
    Pass pass = PASS(FLAGS);
    Share share, last;
    find_share(&share, &pass, READS_ACROSS);
    find_share(&last, &pass, WRITES_ACROSS);
    Point points[POINTS / THREADS + MAX_RADIX];
    UNROLL for (uint i = 0; i < POINTS / THREADS + MAX_RADIX; i++) points[i] = 0;
    EACH_POINT(FIRST_RADIX, share.thread, POINTS / FIRST_RADIX,
               *point = load(&pass, &share.column, q))
#define STEP(radix, merged, next)                                                                  \
    run_step(points, tile, &pass, &share, &last, radix, merged, next);                             \
    share = last;
    STEPS
}
