// The arithmetic of a Fourier transform: roots of unity, and transforms of a few points, which are
// called butterflies. Where the radix is a constant, the compiler works out their roots.
//
//   REAL, TERMS, PI   the precision, and how many terms of a sine's series it needs
//   LANES             how many transforms are done at once, one in each lane of a vector
#pragma once
#include "simd.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define MAX_RADIX (LANES > 1 ? 128 : 32)

typedef JOIN(REAL, 2) Complex;

#if LANES > 1
typedef JOIN(REAL, LANES) Reals;
typedef JOIN(uint, LANES) Uints;
typedef JOIN(int, LANES) Ints;
typedef struct {
    Reals x, y;
} Point;
#define POINT(x, y) ((Point){(Reals)(x), (Reals)(y)})
#define CONVERT(type, value) __builtin_convertvector(value, type)
#else
typedef REAL Reals;
typedef uint Uints;
typedef int Ints;
typedef Complex Point;
#define POINT(x, y) ((Point)(x, y))
#define CONVERT(type, value) ((type)(value))
#endif

INLINE Point times(Point a, Point b) {
    return POINT(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// exp(-2 pi i k / n) for k below n, where `unit` is 1 / n. Whole quarter turns come off exactly,
// and Taylor's series does the rest: quicker than sincos(), and as accurate on every device.
INLINE Point root(Uints k, uint n, REAL unit) {
    Uints whole = CONVERT(Uints, CONVERT(Reals, k) * (4 * unit) + (REAL)0.5f);
    Reals angle = CONVERT(Reals, CONVERT(Ints, 4 * k - whole * n)) * (PI / 2 * unit);
    Reals cosine = 1, sine = 1, quarters = CONVERT(Reals, whole & 3);
    UNROLL for (int power = 2 * TERMS; power > 0; power -= 2) {
        cosine = 1 - angle * angle * ((REAL)1 / (power * (power - 1))) * cosine;
        sine = 1 - angle * angle * ((REAL)1 / (power * (power + 1))) * sine;
    }
    sine *= angle;
    Reals x = quarters == 1 || quarters == 3 ? -sine : cosine;
    Reals y = quarters == 1 || quarters == 3 ? -cosine : -sine;
    return POINT(quarters >= 2 ? -x : x, quarters >= 2 ? -y : y);
}

// The roots that `butterfly` needs.
INLINE void list_roots(Point *roots, int radix) {
    UNROLL for (int k = 0; k < radix; k++) roots[k] = root(k, radix, (REAL)1 / radix);
}

// The twiddle factors: powers 1 to radix - 1 of a root. Most are products of two earlier ones.
INLINE void list_powers(Point *powers, int radix, Uints k, uint n, REAL unit) {
    UNROLL for (int q = 1; q < radix; q++) {
        int part = q < 4 ? 1 : q % 4 ? q % 4 : 4;
        bool is_fresh = q == 1 || q == 4 || q % 32 == 0; // Rounding errors would add up.
        powers[q] = is_fresh ? root(q * k, n, unit) : times(powers[q - part], powers[part]);
    }
}

// Transforms `radix` points in place: it halves them while their number is even, and then sums
// each run directly. Points q and -q of a run share their products.
INLINE void butterfly(Point *points, int radix, const Point *roots) {
    int runs = radix & -radix, odd = radix / runs;
    UNROLL for (int level = 0; level < 4; level++) {
        int gap = radix >> (level + 1);
        if (runs >> level > 1) {
            UNROLL for (int pair = 0; pair < radix / 2; pair++) {
                int low = 2 * pair - pair % gap, k = pair % gap << level;
                Point a = points[low], b = points[low + gap], rest = POINT(a.x - b.x, a.y - b.y);
                points[low] = POINT(a.x + b.x, a.y + b.y);
                points[low + gap] = k == 0           ? rest
                                    : 4 * k == radix ? POINT(rest.y, -rest.x)
                                                     : times(rest, roots[k]);
            }
        }
    }
    Point bins[MAX_RADIX];
    UNROLL for (int run = 0; run < runs; run++) {
        Point *own = points + run * odd, total = own[0];
        int reversed = (0xf7b3d591e6a2c480 >> 4 * run & 15) * runs / 16; // The bits of `run`.
        UNROLL for (int q = 1; q <= odd / 2; q++) {
            Point a = own[q], b = own[odd - q];
            own[q] = POINT(a.x + b.x, a.y + b.y);
            own[odd - q] = POINT(a.x - b.x, a.y - b.y);
            total = POINT(total.x + own[q].x, total.y + own[q].y);
        }
        bins[reversed] = total;
        UNROLL for (int k = 1; k <= odd / 2; k++) {
            Point even = own[0], rest = POINT(0, 0);
            UNROLL for (int q = 1, turn = k; q <= odd / 2; q++) {
                Point w = roots[turn * runs];
                even = POINT(even.x + own[q].x * w.x, even.y + own[q].y * w.x);
                rest = POINT(rest.x - own[odd - q].y * w.y, rest.y + own[odd - q].x * w.y);
                turn += turn + k < odd ? k : k - odd;
            }
            bins[reversed + k * runs] = POINT(even.x + rest.x, even.y + rest.y);
            bins[reversed + (odd - k) * runs] = POINT(even.x - rest.x, even.y - rest.y);
        }
    }
    UNROLL for (int k = 0; k < radix; k++) points[k] = bins[k];
}
