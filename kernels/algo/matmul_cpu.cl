// c = a * b for CPUs, with matrices stored row after row. Each work-item keeps ROWS rows of WIDTH
// results in vector registers, so that every load feeds several multiplications.
//
//   SCALAR   the type of the numbers
//   WIDTH    how many fill a cache line
//   ROWS     as many as leave a few registers free

#include "join.h"

#define VECTOR(name) JOIN(name, WIDTH)
#define EACH_ROW(r) _Pragma("unroll") for (uint r = 0; r < ROWS; r++)

typedef VECTOR(SCALAR) Lanes;

// The first `count` numbers, or as many as fit, and then zeros.
Lanes load_some(global const SCALAR *from, ulong count) {
    if (count >= WIDTH)
        return VECTOR(vload)(0, from);
    SCALAR some[WIDTH];
    for (uint lane = 0; lane < WIDTH; lane++)
        some[lane] = lane < count ? from[lane] : 0;
    return VECTOR(vload)(0, some);
}

void store_some(Lanes lanes, global SCALAR *to, ulong count) {
    if (count >= WIDTH) {
        VECTOR(vstore)(lanes, 0, to);
        return;
    }
    SCALAR some[WIDTH];
    VECTOR(vstore)(lanes, 0, some);
    for (uint lane = 0; lane < count; lane++)
        to[lane] = some[lane];
}

// Cuts `depth` rows of b, from row `first`, into panels of WIDTH columns. Walking down a panel then
// reads consecutive memory, where walking down b would use only a few sets of the cache.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
pack_panels(global const SCALAR *b, ulong columns, ulong first, uint depth, global void *panels) {
    ulong panel = get_global_id(0), column = panel * WIDTH;
    for (uint k = 0; k < depth; k++)
        ((global Lanes *)panels)[panel * depth + k] =
            load_some(b + (first + k) * columns + column, columns - column);
}

// Adds those rows' share of the product to c, which the first share overwrites.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
multiply_panels(global const SCALAR *a, global const void *panels, global SCALAR *c, ulong rows,
                ulong columns, ulong inner, ulong first, uint depth) {
    ulong across = (columns + WIDTH - 1) / WIDTH;
    ulong row = get_global_id(0) / across * ROWS, column = get_global_id(0) % across * WIDTH;
    global const Lanes *panel = (global const Lanes *)panels + column / WIDTH * depth;
    global const SCALAR *a_rows[ROWS];
    Lanes sums[ROWS];
    EACH_ROW(r) {
        a_rows[r] = a + min(row + r, rows - 1) * inner + first;
        sums[r] = 0;
    }
    for (ulong k = 0; k < depth; k++) {
        EACH_ROW(r) sums[r] += a_rows[r][k] * panel[k];
    }
    EACH_ROW(r) {
        if (row + r < rows) {
            global SCALAR *to = c + (row + r) * columns + column;
            if (first > 0)
                sums[r] += load_some(to, columns - column);
            store_some(sums[r], to, columns - column);
        }
    }
}
