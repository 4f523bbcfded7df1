// c = a * b for CPUs, with matrices stored row after row. A work-item makes one block of c from one
// slice of the inner side; the range's axes count columns, rows and slices. It keeps ROWS rows of
// results in vector registers, so that every load feeds several multiplications.
//
//   SCALAR          the type of the numbers
//   WIDTH           how many fill a cache line
//   ROWS, VECTORS   of results: as many as leave a few registers free
//   DEPTH           the most rows of a panel, which must fit the first cache

#include "simd.h"
#include "unrolled.h"

#define VECTOR(name) JOIN(name, WIDTH)
#define HALVING(size, most) _Pragma("unroll") for (uint size = (most); size > 0; size /= 2)
#define PANEL (VECTORS * WIDTH)
#define DOT_ROWS 4

typedef VECTOR(SCALAR) Lanes;

// The first `count` numbers, or as many as fit, and then zeros.
INLINE Lanes load_some(global const SCALAR *from, long count) {
    if (count >= WIDTH)
        return VECTOR(vload)(0, from);
    SCALAR some[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++)
        some[lane] = lane < count ? from[lane] : 0;
    return VECTOR(vload)(0, some);
}

// Stores or adds the first `count` lanes.
INLINE void put_some(Lanes lanes, global SCALAR *to, long count, bool adds) {
    if (count >= WIDTH) {
        VECTOR(vstore)(adds ? lanes + VECTOR(vload)(0, to) : lanes, 0, to);
        return;
    }
    SCALAR some[WIDTH], *from = some;
    VECTOR(vstore)(lanes, 0, some);
    HALVING(size, WIDTH / 2) { // A few short vectors take less time than a loop over the lanes.
        if (count & size) {
            if (adds)
                UNROLLED(lane, size) from[lane] += to[lane];
            UNROLLED(lane, size) to[lane] = from[lane];
            from += size;
            to += size;
        }
    }
}

// Multiplies up to ROWS rows of a by a panel. Rows past the end repeat the last one.
INLINE void multiply_panel(global const SCALAR *a, ulong inner, const Lanes *panel, uint depth,
                           global SCALAR *c, ulong columns, ulong rows_left, long columns_left,
                           bool adds) {
    global const SCALAR *a_rows[ROWS];
    Lanes sums[ROWS][VECTORS];
    UNROLLED(r, ROWS) {
        a_rows[r] = a + min((ulong)r, rows_left - 1) * inner;
        UNROLLED(v, VECTORS) sums[r][v] = 0;
    }
    for (ulong k = 0; k < depth; k++)
        UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sums[r][v] += a_rows[r][k] * panel[k * VECTORS + v];
    UNROLLED(r, ROWS) UNROLLED(v, VECTORS) {
        if (r < rows_left && v * WIDTH < columns_left)
            put_some(sums[r][v], c + r * columns + v * WIDTH, columns_left - v * WIDTH, adds);
    }
}

// Copies `depth` rows of b at a time into a panel. Walking down that reads consecutive memory,
// where walking down b would use only a few sets of the cache.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
multiply_blocks(global const SCALAR *a, global const SCALAR *b, global SCALAR *c, ulong rows,
                ulong columns, ulong inner, ulong span, uint block_rows, uint block_columns,
                uint depth) {
    Lanes panel[DEPTH * VECTORS];
    ulong left = get_global_id(0) * block_columns, right = min(left + block_columns, columns);
    ulong top = get_global_id(1) * block_rows, bottom = min(top + block_rows, rows);
    ulong first = get_global_id(2) * span, end = min(first + span, inner);
    c += get_global_id(2) * rows * columns;
    for (ulong k = first; k < end; k += depth) {
        uint size = min(end - k, (ulong)depth);
        for (ulong column = left; column < right; column += PANEL) {
            // Lanes past the end of a row take from the next one, and their results are dropped.
            for (uint i = 0; i < size; i++) {
                ulong at = (k + i) * columns + column;
                UNROLLED(v, VECTORS) {
                    long count = inner * columns - at - v * WIDTH;
                    PREFETCH(b + at + v * WIDTH + 3 * PANEL, 0);
                    panel[i * VECTORS + v] = load_some(b + at + v * WIDTH, count);
                }
            }
            for (ulong row = top; row < bottom; row += ROWS)
                multiply_panel(a + row * inner + k, inner, panel, size, c + row * columns + column,
                               columns, bottom - row, right - column, k > first);
        }
    }
}

constant SCALAR PLACES[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// For one column, where the vectors must lie along the inner side.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
multiply_column(global const SCALAR *a, global const SCALAR *b, global SCALAR *c, ulong rows,
                ulong inner, ulong span, uint block_rows) {
    ulong top = get_global_id(1) * block_rows, bottom = min(top + block_rows, rows);
    ulong first = get_global_id(2) * span, end = min(first + span, inner);
    ulong rest = end - (end - first) % WIDTH;
    // The last vector of a row runs on into the next one, and those lanes are dropped.
    Lanes b_rest = load_some(b + rest, end - rest), places = VECTOR(vload)(0, PLACES);
    for (ulong row = top; row < bottom; row += DOT_ROWS) {
        global const SCALAR *a_rows[DOT_ROWS];
        Lanes lanes[DOT_ROWS];
        SCALAR sums[DOT_ROWS];
        UNROLLED(r, DOT_ROWS) {
            ulong start = min(row + r, bottom - 1) * inner;
            Lanes a_rest = load_some(a + start + rest, rows * inner - start - rest);
            a_rows[r] = a + start;
            lanes[r] = places < (SCALAR)(end - rest) ? a_rest * b_rest : (Lanes)0;
        }
        for (ulong k = first; k < rest; k += WIDTH)
            UNROLLED(r, DOT_ROWS) {
                lanes[r] += VECTOR(vload)(0, a_rows[r] + k) * VECTOR(vload)(0, b + k);
            }
        UNROLLED(r, DOT_ROWS) {
#if WIDTH == 16
            JOIN(SCALAR, 8) eight = lanes[r].lo + lanes[r].hi;
#else
            Lanes eight = lanes[r];
#endif
            JOIN(SCALAR, 4) four = eight.lo + eight.hi;
            sums[r] = (four.x + four.z) + (four.y + four.w);
        }
        UNROLLED(r, DOT_ROWS) {
            if (row + r < bottom)
                c[get_global_id(2) * rows + row + r] = sums[r];
        }
    }
}
