// A pass of fft.h for CPUs. A work-item has LANES neighbouring columns, one in each lane of its
// vectors. One build serves every size.
#include "fft_lanes.h"

// One step, as a pass of fft.h is, from one tile to the other.
INLINE void merge(local const Point *from, local Point *to, const Pass *pass, Uints phases,
                  uint count, uint radix, uint merged) {
    Point roots[MAX_RADIX], powers[MAX_RADIX], points[MAX_RADIX];
    list_roots(roots, radix);
    uint span = count / radix, blocks = span / merged;
    for (uint i = 0; i < merged; i++) {
        list_powers(powers, radix, (phases + i * pass->done) * blocks, pass->done * count,
                    pass->unit);
        for (uint first = 0; first < span; first += merged) {
            points[0] = from[first + i];
            UNROLL for (uint k = 1; k < radix; k++) points[k] =
                times(from[first + i + k * span], powers[k]);
            butterfly(points, radix, roots);
            UNROLL for (uint k = 0; k < radix; k++) to[first * radix + i + k * merged] = points[k];
        }
    }
}

// `radices` has a byte for each step, and `room` is for two tiles.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void fft_pass(PASS_PARAMETERS, ulong radices,
                                                                    local JOIN(REAL, 16) * room) {
    Pass pass = PASS(sizes.s6);
    uint count = sizes.s7;
    local Point *tile = (local Point *)room, *other = tile + count;
    Column own[LANES];
    union {
        Uints all;
        uint each[LANES];
    } phases;
    for (uint lane = 0; lane < LANES; lane++) {
        INDEX which = get_global_id(0) * LANES + lane;
        if (pass.span * pass.inner == 1) // For a short row, dividing would take much of the time.
            own[lane] = (Column){which * pass.from_length, which * pass.to_length, 0, 0, 0,
                                 which < columns};
        else
            locate(own + lane, &pass, which);
        phases.each[lane] = own[lane].phase;
    }

    load_tile(tile, &pass, own, count);
    for (int left = pass.flags & CONVOLVES ? 2 : 1; left > 0; left--) {
        uint merged = 1;
        for (ulong rest = radices; rest != 0; merged *= rest & 255, rest >>= 8) {
#define MERGE(radix) merge(tile, other, &pass, phases.all, count, radix, merged)
            uint radix = rest & 255;
#if LANES > 1 && !defined(IS_CHECKED)
            if (radix == 8)
                MERGE(8);
            else if (radix == 6)
                MERGE(6);
            else if (radix == 5)
                MERGE(5);
            else if (radix == 4)
                MERGE(4);
            else if (radix == 3)
                MERGE(3);
            else
#endif
                MERGE(radix);
            local Point *merged_tile = other;
            other = tile, tile = merged_tile;
        }
        for (uint q = 0; left == 2 && q < count; q++)
            tile[q] = conjugates(times(tile[q], POINT(pass.filter[q].x, pass.filter[q].y)));
    }
    store_tile(tile, &pass, own);
}
