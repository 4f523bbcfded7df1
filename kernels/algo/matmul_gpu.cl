// c = a * b for GPUs, with matrices stored row after row. A group makes one tile of c. It walks
// along the inner dimension DEPTH steps at a time, with those slabs of a and b in local memory.
// Each work-item keeps its results in registers, as blocks of 4 x 4 that are spread over the tile,
// so a few vector loads from local memory feed many multiplications. The range's second axis counts
// slices of the inner side, each `span` long: a multiple of 4.
//
//   SCALAR                     the type of the numbers
//   DOWN, ACROSS               work-items along each side of a tile: multiples of 4 and 8
//   BLOCKS_DOWN, BLOCKS_ACROSS blocks for each work-item
//   DEPTH                      a multiple of 4
//   INDEX                      int or long: wide enough for each dimension
//   WHOLE_QUADS                set if the rows of all matrices are multiples of 4 long
//   TENSOR_CORES               set to use NVIDIA's instruction for doubles

#include "join.h"
#include "unrolled.h"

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

#ifdef TENSOR_CORES
#define B_PADDING 1 // A warp reads four rows of the slab at once.

// The warp multiplies 16 x 4 numbers by 4 x 8. Work-item 4g + t gives rows g and g + 8 of column t
// and column g of row t, and holds the sums for those rows in columns 2t and 2t + 1.
double4 multiply_in_warp(double2 left, double right, double4 sums) {
    double x = sums.x, y = sums.y, z = sums.z, w = sums.w;
    __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
                     " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+d"(x), "+d"(y), "+d"(z), "+d"(w)
                     : "d"(left.x), "d"(left.y), "d"(right));
    return (double4)(x, y, z, w);
}

// That instruction's rows are the columns of c.
void add_product(Quad *upper, Quad *lower, Quad from_b, double from_a) {
    Quad left = multiply_in_warp(from_b.lo, from_a, ((Quad)((*upper).lo, (*lower).lo)).xzyw);
    Quad right = multiply_in_warp(from_b.hi, from_a, ((Quad)((*upper).hi, (*lower).hi)).xzyw);
    *upper = (Quad)(left.even, right.even);
    *lower = (Quad)(left.odd, right.odd);
}
#else
#define B_PADDING 0
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
multiply_tiles(global const SCALAR *a, global const SCALAR *b, global SCALAR *c, INDEX rows,
               INDEX columns, INDEX inner, INDEX span) {
    // Two of each slab: one is filled while the other is used. That of a is stored transposed,
    // with a spare quad in each row so that the transposing stores spread over the banks.
    local Quad a_slabs[2][DEPTH][TILE_ROWS / 4 + 1], b_slabs[2][DEPTH][TILE_QUADS + B_PADDING];

    INDEX first = (INDEX)get_group_id(1) * span;
    a += first;
    b += (ulong)first * columns;
    c += get_group_id(1) * (ulong)rows * columns;

    INDEX tiles_across = (columns + 4 * TILE_QUADS - 1) / (4 * TILE_QUADS);
    INDEX top = (INDEX)get_group_id(0) / tiles_across * TILE_ROWS;
    INDEX left = (INDEX)get_group_id(0) % tiles_across * 4 * TILE_QUADS;
    // Each 32 work-items form a patch of 4 x 8, which needs fewer different loads than a row would.
    uint id = get_local_id(0), patch = id / 32;
    uint x = patch % (ACROSS / 8) * 8, y = patch / (ACROSS / 8) * 4;
#ifdef TENSOR_CORES
    x += id % 32 / 4;
    y += id % 4;
#else
    x += id % 32 / 2 % 8;
    y += id % 32 / 16 * 2 + id % 2;
#endif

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

    INDEX remaining = min(inner - first, span);
    FETCH(remaining)
    uint side = 0;
    for (; remaining > 0; remaining -= DEPTH, side ^= 1) {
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
#ifdef TENSOR_CORES
        UNROLLED(four, DEPTH / 4) UNROLLED(i, BLOCKS_DOWN) UNROLLED(j, BLOCKS_ACROSS) {
            uint k = 4 * four + id % 4;
            Quad from_b = b_slabs[side][k][j * ACROSS + x];
            double2 from_a = ((local double2 *)&a_slabs[side][k][i * DOWN + y / 4 * 4])[x % 8];
            add_product(&sums[4 * i][j], &sums[4 * i + 2][j], from_b, from_a.x);
            add_product(&sums[4 * i + 1][j], &sums[4 * i + 3][j], from_b, from_a.y);
        }
#else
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
#endif
    }

    UNROLLED(i, 4 * BLOCKS_DOWN) UNROLLED(j, BLOCKS_ACROSS) {
        INDEX row = top + (INDEX)(4 * (i / 4 * DOWN + y) + i % 4);
        INDEX column = left + (INDEX)(4 * (j * ACROSS + x));
        if (row < rows)
            store_quad(sums[i][j], c + (ulong)row * columns + column, columns - column);
    }
}
