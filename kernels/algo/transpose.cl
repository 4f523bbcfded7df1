// Swaps rows and columns. Done naively, either the reads or the writes stride through memory, so
// both kernels work on tiles. The host picks their sides, which are powers of two, so that a narrow
// matrix fills them too. The second axis counts separate planes.
//
//   WORD, WORDS   an element is that many of that unsigned type
//   GROUP, AREA   on a GPU: work-items in a group, and elements in a tile
//   SIDE          on a CPU, if an element is one scalar: 8 or 16, to move blocks of that side
#include "join.h"
#include "unrolled.h"

#ifdef GROUP
#define PADDED(index) ((index) + (index) / 32) // The gaps spread a column over all the banks.

// Rows go into local memory and columns come out, so that global memory sees only whole runs.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
transpose(global const void *source, global void *target, ulong width, ulong height,
          uint tiles_across, uint width_bits, uint height_bits) {
    local WORD tile[PADDED(AREA)];
    ulong plane = get_group_id(1) * width * height;
    ulong left = (ulong)((uint)get_group_id(0) % tiles_across) << width_bits;
    ulong top = (ulong)((uint)get_group_id(0) / tiles_across) << height_bits;
    uint columns = min(width - left, (ulong)AREA), rows = min(height - top, (ulong)AREA);
    global const WORD *in = (global const WORD *)source + (plane + top * width + left) * WORDS;
    global WORD *out = (global WORD *)target + (plane + left * height + top) * WORDS;
    for (int word = 0; word < WORDS; word++) {
        WORD loaded[AREA / GROUP];
        UNROLLED(k, AREA / GROUP) { // Clamped, not skipped, so that all are in flight at once.
            uint at = k * GROUP + get_local_id(0), y = at >> width_bits, x = at - (y << width_bits);
            loaded[k] = in[(min(y, rows - 1) * width + min(x, columns - 1)) * WORDS + word];
        }
        UNROLLED(k, AREA / GROUP) tile[PADDED(k * GROUP + (uint)get_local_id(0))] = loaded[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED(k, AREA / GROUP) {
            uint at = k * GROUP + get_local_id(0), x = at >> height_bits,
                 y = at - (x << height_bits);
            if (x < columns && y < rows)
                out[(x * height + y) * WORDS + word] = tile[PADDED((y << width_bits) + x)];
        }
        if (WORDS > 1)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
}
#else

// The longer side is the inner loop.
void move_singly(global const WORD *in, global WORD *out, ulong width, ulong height, uint columns,
                 uint rows) {
    bool is_tall = rows >= columns;
    ulong in_step = (is_tall ? width : 1) * WORDS, out_step = (is_tall ? 1 : height) * WORDS;
    for (uint line = 0; line < min(columns, rows); line++) {
        global const WORD *from = in + line * (is_tall ? 1 : width) * WORDS;
        global WORD *to = out + line * (is_tall ? height : 1) * WORDS;
#pragma unroll 4
        for (ulong at = 0; at < max(columns, rows); at++)
            for (int word = 0; word < WORDS; word++)
                to[at * out_step + word] = from[at * in_step + word];
    }
}

#ifdef SIDE
typedef JOIN(WORD, SIDE) Row;
// PoCL's vload and vstore go lane by lane, which spoils the shuffles.
typedef Row __attribute__((aligned(sizeof(WORD)))) UnalignedRow;

// Each round rotates the bits of an element's index in the block by one.
void move_block(global const WORD *in, global WORD *out, ulong width, ulong height) {
    Row rows[SIDE], next[SIDE] = {0};
    UNROLLED(y, SIDE) rows[y] = *(global const UnalignedRow *)(in + y * width);
    UNROLLED(round, SIDE == 8 ? 3 : 4) {
        UNROLLED(y, SIDE / 2) {
            next[2 * y].even = rows[y].lo;
            next[2 * y].odd = rows[y + SIDE / 2].lo;
            next[2 * y + 1].even = rows[y].hi;
            next[2 * y + 1].odd = rows[y + SIDE / 2].hi;
        }
        UNROLLED(y, SIDE) rows[y] = next[y];
    }
    UNROLLED(x, SIDE) * (global UnalignedRow *)(out + x * height) = rows[x];
}
#endif

// One work-item takes a tile, whose rows stay in the cache while it walks down the columns.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
transpose(global const void *source, global void *target, ulong width, ulong height,
          uint tiles_across, uint width_bits, uint height_bits) {
    ulong plane = get_group_id(1) * width * height;
    ulong left = get_group_id(0) % tiles_across << width_bits;
    ulong top = get_group_id(0) / tiles_across << height_bits;
    uint columns = min(width - left, 1ul << width_bits),
         rows = min(height - top, 1ul << height_bits);
    global const WORD *in = (global const WORD *)source + (plane + top * width + left) * WORDS;
    global WORD *out = (global WORD *)target + (plane + left * height + top) * WORDS;
#ifdef SIDE
    if (columns >= SIDE && rows >= SIDE) { // The last blocks overlap those before them.
        for (uint column = 0; column < columns; column += SIDE)
            for (uint row = 0; row < rows; row += SIDE) {
                ulong x = min(column, columns - SIDE), y = min(row, rows - SIDE);
                move_block(in + y * width + x, out + x * height + y, width, height);
            }
        return;
    }
#endif
    move_singly(in, out, width, height, columns, rows);
}
#endif
