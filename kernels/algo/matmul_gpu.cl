// c = a * b for GPUs, with matrices stored row after row. A group makes one tile of c. It walks
// along the inner dimension DEPTH steps at a time, with those slabs of a and b in local memory.
// Each work-item keeps its results in registers, as blocks of 4 x 4 that are spread over the tile,
// so a few vector loads from local memory feed many multiplications.
//
//   SCALAR                     the type of the numbers
//   DOWN, ACROSS               work-items along each side of a tile: multiples of 4 and 8
//   BLOCKS_DOWN, BLOCKS_ACROSS blocks for each work-item
//   DEPTH                      a multiple of 4
//   INDEX                      int or long: wide enough for each dimension
//   WHOLE_QUADS                set if the rows of all matrices are multiples of 4 long

#include "join.h"

#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)

#define GROUP (DOWN * ACROSS)
#define TILE_ROWS (4 * DOWN * BLOCKS_DOWN)
#define TILE_QUADS (ACROSS * BLOCKS_ACROSS)
#define A_LOADS (TILE_ROWS * DEPTH / 4 / GROUP)
#define B_LOADS (TILE_QUADS * DEPTH / GROUP)

typedef JOIN(SCALAR, 4) Quad;

// Four numbers of a row that has `left` of them from here on; zeros stand in for the others.
// Do not widen `left` to long: rusticl then takes negative ones for positive.
Quad load_quad(global const SCALAR *from, INDEX left) {
#ifdef WHOLE_QUADS
    return left > 0 ? *(global const Quad *)from : (Quad)0;
#else
    return (Quad)(left > 0 ? from[0] : 0, left > 1 ? from[1] : 0, left > 2 ? from[2] : 0,
                  left > 3 ? from[3] : 0);
#endif
}

void store_quad(Quad quad, global SCALAR *to, INDEX left) {
#ifdef WHOLE_QUADS
    if (left > 0)
        *(global Quad *)to = quad;
#else
    SCALAR numbers[4] = {quad.x, quad.y, quad.z, quad.w};
    UNROLLED(i, 4) {
        if ((INDEX)i < left)
            to[i] = numbers[i];
    }
#endif
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
multiply_tiles(global const SCALAR *a, global const SCALAR *b, global SCALAR *c, INDEX rows,
               INDEX columns, INDEX inner) {
    // Two of each slab: one is filled while the other is used. That of a is stored transposed,
    // with a spare quad in each row so that the transposing stores spread over the banks.
    local Quad a_slabs[2][DEPTH][TILE_ROWS / 4 + 1], b_slabs[2][DEPTH][TILE_QUADS];

    INDEX tiles_across = (columns + 4 * TILE_QUADS - 1) / (4 * TILE_QUADS);
    INDEX top = (INDEX)get_group_id(0) / tiles_across * TILE_ROWS;
    INDEX left = (INDEX)get_group_id(0) % tiles_across * 4 * TILE_QUADS;
    // Each 32 work-items form a patch of 4 x 8, which needs fewer different loads than a row would.
    uint id = get_local_id(0), patch = id / 32;
    uint x = patch % (ACROSS / 8) * 8 + id % 32 / 2 % 8;
    uint y = patch / (ACROSS / 8) * 4 + id % 32 / 16 * 2 + id % 2;

    // What this work-item fetches of each slab. Rows past the end of a repeat its last one.
    uint a_row = id / (DEPTH / 4), a_step = id % (DEPTH / 4) * 4;
    uint b_step = id / TILE_QUADS, b_quad = id % TILE_QUADS;
    global const SCALAR *a_from[A_LOADS], *b_from = b + (ulong)b_step * columns + left + 4 * b_quad;
    UNROLLED(i, A_LOADS) {
        INDEX row = min(top + (INDEX)(a_row + i * (TILE_ROWS / A_LOADS)), rows - 1);
        a_from[i] = a + (ulong)row * inner + a_step;
    }
    INDEX b_left = columns - left - 4 * (INDEX)b_quad;

    Quad sums[4 * BLOCKS_DOWN][BLOCKS_ACROSS], a_next[A_LOADS], b_next[B_LOADS];
    UNROLLED(i, 4 * BLOCKS_DOWN) UNROLLED(j, BLOCKS_ACROSS) sums[i][j] = 0;

#define FETCH(remaining)                                                                           \
    UNROLLED(i, A_LOADS) {                                                                         \
        a_next[i] = load_quad(a_from[i], (remaining) - (INDEX)a_step);                             \
        a_from[i] += DEPTH;                                                                        \
    }                                                                                              \
    UNROLLED(i, B_LOADS) {                                                                         \
        bool is_inside = (INDEX)(b_step + i * (DEPTH / B_LOADS)) < (remaining);                    \
        b_next[i] = load_quad(b_from, is_inside ? b_left : 0);                                     \
        b_from += (ulong)columns * (DEPTH / B_LOADS);                                              \
    }

    FETCH(inner)
    uint side = 0;
    for (INDEX remaining = inner; remaining > 0; remaining -= DEPTH, side ^= 1) {
        UNROLLED(i, A_LOADS) {
            uint row = a_row + i * (TILE_ROWS / A_LOADS);
            ((local SCALAR *)a_slabs[side][a_step + 0])[row] = a_next[i].x;
            ((local SCALAR *)a_slabs[side][a_step + 1])[row] = a_next[i].y;
            ((local SCALAR *)a_slabs[side][a_step + 2])[row] = a_next[i].z;
            ((local SCALAR *)a_slabs[side][a_step + 3])[row] = a_next[i].w;
        }
        UNROLLED(i, B_LOADS) b_slabs[side][b_step + i * (DEPTH / B_LOADS)][b_quad] = b_next[i];
        barrier(CLK_LOCAL_MEM_FENCE);

        FETCH(remaining - DEPTH) // These loads arrive while the multiplications run.
        UNROLLED(k, DEPTH) {
            Quad from_b[BLOCKS_ACROSS];
            UNROLLED(j, BLOCKS_ACROSS) from_b[j] = b_slabs[side][k][j * ACROSS + x];
            UNROLLED(i, BLOCKS_DOWN) {
                Quad from_a = a_slabs[side][k][i * DOWN + y];
                UNROLLED(j, BLOCKS_ACROSS) {
                    sums[4 * i + 0][j] += from_a.x * from_b[j];
                    sums[4 * i + 1][j] += from_a.y * from_b[j];
                    sums[4 * i + 2][j] += from_a.z * from_b[j];
                    sums[4 * i + 3][j] += from_a.w * from_b[j];
                }
            }
        }
    }

    UNROLLED(i, 4 * BLOCKS_DOWN) UNROLLED(j, BLOCKS_ACROSS) {
        INDEX row = top + (INDEX)(4 * (i / 4 * DOWN + y) + i % 4);
        INDEX column = left + (INDEX)(4 * (j * ACROSS + x));
        if (row < rows)
            store_quad(sums[i][j], c + (ulong)row * columns + column, columns - column);
    }
}
