// c = a * b for GPUs, where c has too few rows or columns to fill a tile. Nothing is then used
// often enough to be worth staging in local memory.
//
// A group's work-items lie `across` the columns, then along the inner side as `lanes`, and the rest
// down the rows. The host picks those powers of two so that neighbours read neighbouring numbers.
// The range's second axis counts slices of the inner side, each `span` long.
//
//   ROWS   results for each work-item; see also lanes.h
#include "lanes.h"
#include "unrolled.h"

#define EACH_ROW(r) UNROLLED(r, ROWS)
#define BATCH (ROWS == 1 ? 8 : 4) // Steps whose loads are in flight at once.

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
multiply_thin(global const SCALAR *a, global const SCALAR *b, global SCALAR *c, ulong rows,
              ulong columns, ulong inner, uint span, uint across, uint lanes, uint groups_across) {
    local SCALAR board[ROWS * GROUP];
    uint id = get_local_id(0), group = get_group_id(0), down = GROUP / (across * lanes);
    uint lane = id / across % lanes;
    ulong column = (ulong)(group % groups_across) * across + id % across;
    ulong row = (ulong)(group / groups_across) * down * ROWS + id / (across * lanes);
    ulong first = (ulong)get_group_id(1) * span;
    uint length = min(inner - first, (ulong)span);

    // Rows and columns past the end repeat the last one.
    global const SCALAR *a_rows[ROWS];
    SCALAR sums[ROWS];
    EACH_ROW(r) {
        a_rows[r] = a + min(row + r * down, rows - 1) * inner + first;
        sums[r] = 0;
    }
    b += first * columns + min(column, columns - 1);
    for (uint start = lane; start < length; start += BATCH * lanes) {
        SCALAR from_a[BATCH][ROWS], from_b[BATCH];
        UNROLLED(i, BATCH) {
            uint k = start + i * lanes;
            from_b[i] = k < length ? b[k * columns] : 0;
            EACH_ROW(r) from_a[i][r] = k < length ? a_rows[r][k] : 0;
        }
        UNROLLED(i, BATCH) EACH_ROW(r) sums[r] += from_a[i][r] * from_b[i];
    }

    EACH_ROW(r) board[r * GROUP + id] = sums[r];
    add_lanes(board, ROWS, across, lanes);
    c += get_group_id(1) * rows * columns + column;
    EACH_ROW(r) {
        if (lane == 0 && column < columns && row + r * down < rows)
            c[(row + r * down) * columns] = board[r * GROUP + id];
    }
}
