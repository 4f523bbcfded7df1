// One pass of a fast Fourier transform in Stockham's form, which needs no reordering at the end.
//
// The data is planes of lines, each of `inner` points: along x a line is one point, and along y a
// whole row. A pass merges `radix` transforms of length `done` into one. It does so by columns of
// `radix` points, which it reads `span` lines apart, transforms in several steps in local memory,
// and writes `done` lines apart. The last pass of an axis has the two equal, and can work in place.
//
// A length with a large prime factor becomes a convolution with a chirp, by Bluestein's method. If
// that factor fits in local memory, one pass does both transforms of the convolution on each
// column. Otherwise the whole axis is padded, and transformed twice.
//
//   INDEX   uint or ulong: wide enough to count the points; see also butterfly.h
#pragma once
#include "butterfly.h"

// What a pass does besides. lua/kiln/algo/fft_plan.lua has the same list.
enum {
    FROM_REAL = 1,
    FROM_HALF = 2, // Negative frequencies are the conjugates of the stored ones.
    TO_REAL = 4,
    CHIRP_BEFORE = 8,
    FILTER_BEFORE = 16, // Begins the second transform of a convolution.
    CHIRP_AFTER = 32,
    CONVOLVES = 64, // Does both transforms.
};

// The inverse transform is the forward one with the imaginary parts negated before and after. The
// factors `before` and `after` do that, and divide by the length.
typedef struct {
    global const void *from;
    global void *to;
    global const Complex *chirp, *filter;
    INDEX columns, inner;
    uint radix, span, done;
    uint length, from_length, to_length; // Of the axis without padding, and as it is stored.
    uint flags;
    REAL unit; // 1 / (done * the points of a column with its padding).
    Complex before, after;
} Pass;

// `sizes` ends with the flags and the points of a column. A GPU has those as macros.
#define PASS_PARAMETERS                                                                            \
    global const void *from, global void *to, global const void *chirp, global const void *filter, \
        INDEX columns, INDEX inner, uint8 sizes, REAL unit, JOIN(REAL, 4) factors
#define PASS(flags)                                                                                \
    {                                                                                              \
        from, to, chirp, filter, columns, inner, sizes.s0, sizes.s1, sizes.s2, sizes.s3, sizes.s4, \
            sizes.s5, flags, unit, factors.lo, factors.hi                                          \
    }

typedef struct {
    INDEX from, to; // Where line 0 is.
    uint from_line, to_line, phase;
    bool exists;
} Column;

INLINE void locate(Column *column, const Pass *pass, INDEX which) {
    INDEX across = which % pass->inner, down = which / pass->inner, plane = down / pass->span;
    column->from = plane * pass->from_length * pass->inner + across;
    column->to = plane * pass->to_length * pass->inner + across;
    column->from_line = down % pass->span;
    column->phase = column->from_line % pass->done;
    column->to_line = (column->from_line - column->phase) * pass->radix + column->phase;
    column->exists = which < pass->columns;
}

INLINE Complex conjugate(Complex a) {
    return (Complex)(a.x, -a.y);
}

INLINE Complex conjugate_product(Complex a, Complex b) {
    return (Complex)(a.x * b.x - a.y * b.y, -a.x * b.y - a.y * b.x);
}

// Point q of a column.
INLINE Complex load(const Pass *pass, const Column *column, uint q) {
    uint flags = pass->flags, line = column->from_line + q * pass->span;
    if (!column->exists || flags & CHIRP_BEFORE && line >= pass->length)
        return 0;
    bool is_mirrored = flags & FROM_HALF && line >= pass->from_length;
    INDEX at = column->from + (is_mirrored ? pass->length - line : line) * pass->inner;
    Complex point = flags & FROM_REAL ? (Complex)(((global const REAL *)pass->from)[at], 0)
                                      : ((global const Complex *)pass->from)[at] * pass->before;
    point = is_mirrored ? conjugate(point) : point;
    if (flags & CHIRP_BEFORE)
        return conjugate_product(conjugate(point), pass->chirp[flags & CONVOLVES ? q : line]);
    return flags & FILTER_BEFORE ? conjugate_product(point, pass->filter[line]) : point;
}

INLINE void store(const Pass *pass, const Column *column, uint q, Complex point) {
    uint flags = pass->flags, line = column->to_line + q * pass->done;
    if (!column->exists || line >= pass->to_length || flags & CONVOLVES && q >= pass->radix)
        return;
    if (flags & CHIRP_AFTER)
        point = conjugate_product(point, pass->chirp[flags & CONVOLVES ? q : line]);
    point *= pass->after;
    if (flags & TO_REAL)
        ((global REAL *)pass->to)[column->to + line * pass->inner] = point.x;
    else
        ((global Complex *)pass->to)[column->to + line * pass->inner] = point;
}
