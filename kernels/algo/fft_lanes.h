// Moves the LANES columns of a CPU's work-item between memory and a tile, in which each has a lane.
// LANES points that are neighbours in memory move as one run. A run goes across the columns, or
// along one of them, and then LANES runs are transposed. Other points move singly.
#pragma once
#include "fft.h"

#define AHEAD 8 // Lines to prefetch. They lie too far apart for the processor to follow.

INLINE Point conjugates(Point a) {
    return POINT(a.x, -a.y);
}

// A tile's point as the real parts of all lanes, and then the imaginary ones.
typedef union {
    Point all;
    REAL each[2][LANES];
} Parts;

// Point q of each column, or the points from q on of the first.
INLINE Point load_singly(const Pass *pass, const Column *columns, uint q, bool is_along) {
    Parts parts;
    for (uint lane = 0; lane < LANES; lane++) {
        Complex point = load(pass, columns + lane * !is_along, q + lane * is_along);
        parts.each[0][lane] = point.x, parts.each[1][lane] = point.y;
    }
    return parts.all;
}

INLINE void store_singly(const Pass *pass, const Column *columns, uint q, bool is_along,
                         Point all) {
    Parts parts = {all};
    for (uint lane = 0; lane < LANES; lane++)
        store(pass, columns + lane * !is_along, q + lane * is_along,
              (Complex)(parts.each[0][lane], parts.each[1][lane]));
}

#if LANES > 1
UNALIGNED(Reals, Run);

INLINE Point read_run(global const Complex *from) {
    Reals low = ((global const Run *)from)[0].all, high = ((global const Run *)from)[1].all;
    return POINT((Reals)(low.even, high.even), (Reals)(low.odd, high.odd));
}

// The chirp or the filter for a run, whose lines are all different or all the same.
INLINE Point read_table(global const Complex *table, const Pass *pass, uint q, uint line,
                        bool is_along) {
    bool is_by_column = pass->flags & CONVOLVES;
    table += is_by_column ? q : line;
    return (is_by_column ? is_along : pass->inner == 1) ? read_run(table)
                                                        : POINT(table->x, table->y);
}

// As `load`, for a run whose last point is `spread` lines after its first.
INLINE Point load_run(const Pass *pass, const Column *columns, uint q, uint spread, bool is_along) {
    uint flags = pass->flags, line = columns->from_line + q * pass->span;
    INDEX at = columns->from + line * pass->inner;
    INDEX ahead = is_along ? 2 * LANES : AHEAD * pass->span * pass->inner;
    global const Complex *from = pass->from;
    Point points;
    if (line + spread < pass->from_length && flags & FROM_REAL) {
        PREFETCH((global const REAL *)from + at + ahead, 0);
        points = POINT(((global const Run *)((global const REAL *)from + at))->all, 0);
    } else if (line + spread < pass->from_length) {
        PREFETCH(from + at + ahead, 0);
        PREFETCH(from + at + ahead + LANES / 2, 0);
        points = read_run(from + at);
    } else if (line >= pass->length) {
        return POINT(0, 0);
    } else if (line >= pass->from_length && line + spread < pass->length) {
        points = read_run(from + columns->from + (pass->length - line - spread));
        points = POINT(REVERSED(points.x), -REVERSED(points.y));
    } else {
        return load_singly(pass, columns, q, is_along);
    }
    points.y *= pass->before.y;
    if (flags & CHIRP_BEFORE)
        return times(points, conjugates(read_table(pass->chirp, pass, q, line, is_along)));
    if (flags & FILTER_BEFORE)
        return conjugates(times(points, read_table(pass->filter, pass, q, line, is_along)));
    return points;
}

INLINE void store_run(const Pass *pass, const Column *columns, uint q, uint spread, bool is_along,
                      Point points) {
    uint flags = pass->flags, line = columns->to_line + q * pass->done;
    if (line + spread >= pass->to_length) {
        if (line < pass->to_length)
            store_singly(pass, columns, q, is_along, points);
        return;
    }
    if (flags & CHIRP_AFTER)
        points = conjugates(times(points, read_table(pass->chirp, pass, q, line, is_along)));
    Reals x = points.x * pass->after.x, y = points.y * pass->after.y, low, high;
    INDEX at = columns->to + line * pass->inner;
    INDEX ahead = is_along ? 2 * LANES : AHEAD * pass->done * pass->inner;
    if (flags & TO_REAL) {
        global REAL *to = (global REAL *)pass->to + at;
        PREFETCH(to + ahead, 1);
        ((global Run *)to)->all = x;
    } else {
        global Complex *to = (global Complex *)pass->to + at;
        PREFETCH(to + ahead, 1);
        PREFETCH(to + ahead + LANES / 2, 1);
        INTERLEAVE(low, high, x, y);
        ((global Run *)to)[0].all = low, ((global Run *)to)[1].all = high;
    }
}

// Transposes the real parts of LANES points, and then their imaginary parts.
WHOLE_VECTORS static void transpose(Point *points) {
    for (Reals *parts = (Reals *)points; parts < (Reals *)points + 2; parts++) {
        Reals rows[LANES];
        UNROLL for (uint i = 0; i < LANES; i++) rows[i] = parts[2 * i];
        TRANSPOSE(Reals, rows)
        UNROLL for (uint i = 0; i < LANES; i++) parts[2 * i] = rows[i];
    }
}

// Whether the same point of all columns makes a run, if those of a column are `stride` lines apart.
INLINE bool runs_across(const Pass *pass, const Column *columns, uint stride, bool reads_table) {
    INDEX run = (reads_table && pass->inner > 1 ? 1 : stride) * pass->inner;
    return columns[LANES - 1].exists && get_global_id(0) * LANES % run + LANES <= run;
}

// Runs along a column. The last overlaps the one before it, rather than be incomplete.
#define EACH_RUN(q, count)                                                                         \
    for (uint done = 0, q = 0; done < count; done += LANES, q = min(done, count - LANES))
#endif

INLINE void load_tile(local Point *tile, const Pass *pass, const Column *columns, uint count) {
#if LANES > 1
    if (pass->span * pass->inner == 1 && count >= LANES) {
        EACH_RUN(q, count) {
            Point runs[LANES];
            for (uint lane = 0; lane < LANES; lane++)
                runs[lane] = columns[lane].exists
                                 ? load_run(pass, columns + lane, q, LANES - 1, true)
                                 : POINT(0, 0);
            transpose(runs);
            UNROLL for (uint i = 0; i < LANES; i++) tile[q + i] = runs[i];
        }
        return;
    }
    bool reads_table = pass->flags & (CHIRP_BEFORE | FILTER_BEFORE) && !(pass->flags & CONVOLVES);
    if (runs_across(pass, columns, pass->span, reads_table)) {
        uint spread = columns[LANES - 1].from_line - columns->from_line;
        for (uint q = 0; q < count; q++)
            tile[q] = load_run(pass, columns, q, spread, false);
        return;
    }
#endif
    for (uint q = 0; q < count; q++)
        tile[q] = load_singly(pass, columns, q, false);
}

INLINE void store_tile(local const Point *tile, const Pass *pass, const Column *columns) {
    uint count = pass->radix;
#if LANES > 1
    if (pass->done * pass->inner == 1 && min(count, pass->to_length) >= LANES) {
        count = min(count, pass->to_length);
        EACH_RUN(q, count) {
            Point runs[LANES];
            UNROLL for (uint i = 0; i < LANES; i++) runs[i] = tile[q + i];
            transpose(runs);
            for (uint lane = 0; lane < LANES && columns[lane].exists; lane++)
                store_run(pass, columns + lane, q, LANES - 1, true, runs[lane]);
        }
        return;
    }
    bool reads_table = pass->flags & CHIRP_AFTER && !(pass->flags & CONVOLVES);
    if (runs_across(pass, columns, pass->done, reads_table)) {
        uint spread = columns[LANES - 1].to_line - columns->to_line;
        for (uint q = 0; q < count; q++)
            store_run(pass, columns, q, spread, false, tile[q]);
        return;
    }
#endif
    for (uint q = 0; q < count; q++)
        store_singly(pass, columns, q, false, tile[q]);
}
