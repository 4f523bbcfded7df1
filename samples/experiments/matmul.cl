// c = a * b for square matrices, stored row after row. Every group has SIDE x SIDE work-items.

// One element for each work-item, and two reads of global memory for each multiplication.
kernel void naive(global const float *a, global const float *b, global float *c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// The group copies a tile of each matrix to local memory, where each number is used SIDE times.
kernel void tiled(global const float *a, global const float *b, global float *c, int n) {
    local float a_tile[SIDE][SIDE], b_tile[SIDE][SIDE];
    int column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int first = 0; first < n; first += SIDE) {
        a_tile[y][x] = a[row * n + first + x];
        b_tile[y][x] = b[(first + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SIDE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// Unrolled, so that an array indexed by the counter can live in registers.
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

// Each work-item keeps a block of 4 x 4 sums in registers: 8 reads serve 16 multiplications.
// Neighbouring work-items use neighbouring places in the tiles, which avoids bank conflicts.
kernel void blocked(global const float *a, global const float *b, global float *c, int n) {
    local float a_tile[4][SIDE][SIDE], b_tile[4][SIDE][SIDE];
    int left = get_global_id(0) * 4, top = get_global_id(1) * 4;
    int x = get_local_id(0), y = get_local_id(1);
    float sum[4][4] = {{0}};
    for (int first = 0; first < n; first += SIDE) {
        EACH(r, 4) a_tile[r][y][x] = a[(top + r) * n + first + x];
        EACH(j, 4) b_tile[j][y][x] = b[(first + y) * n + left + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SIDE; k++) {
            float a_column[4], b_row[4];
            EACH(r, 4) a_column[r] = a_tile[r][y][k];
            EACH(j, 4) b_row[j] = b_tile[j][k][x];
            EACH(r, 4) EACH(j, 4) sum[r][j] += a_column[r] * b_row[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH(r, 4) EACH(j, 4) c[(top + r) * n + left + j] = sum[r][j];
}

// The same with a float4 for each row of the block.
kernel void vectorised(global const float *a, global const float4 *b, global float4 *c, int n) {
    local float a_tile[4][SIDE][SIDE];
    local float4 b_tile[SIDE][SIDE];
    int column = get_global_id(0), top = get_global_id(1) * 4, columns = n / 4;
    int x = get_local_id(0), y = get_local_id(1);
    float4 sum[4] = {0};
    for (int first = 0; first < n; first += SIDE) {
        EACH(r, 4) a_tile[r][y][x] = a[(top + r) * n + first + x];
        b_tile[y][x] = b[(first + y) * columns + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SIDE; k++) {
            float4 b_row = b_tile[k][x];
            EACH(r, 4) sum[r] += a_tile[r][y][k] * b_row;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH(r, 4) c[(top + r) * columns + column] = sum[r];
}

// The same with ROWS rows of a vector of WIDTH floats. Without LOCAL it relies on the caches.
#define JOIN(a, b) a##b
#define FLOATS(width) JOIN(float, width)
#define VECTOR FLOATS(WIDTH)

kernel void tunable(global const float *a, global const VECTOR *b, global VECTOR *c, int n) {
    int column = get_global_id(0), top = get_global_id(1) * ROWS, columns = n / WIDTH;
    VECTOR sum[ROWS] = {0};
#if LOCAL
    local float a_tile[ROWS][SIDE][SIDE];
    local VECTOR b_tile[SIDE][SIDE];
    int x = get_local_id(0), y = get_local_id(1);
    for (int first = 0; first < n; first += SIDE) {
        EACH(r, ROWS) a_tile[r][y][x] = a[(top + r) * n + first + x];
        b_tile[y][x] = b[(first + y) * columns + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SIDE; k++) {
            VECTOR b_row = b_tile[k][x];
            EACH(r, ROWS) sum[r] += a_tile[r][y][k] * b_row;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#else
    for (int k = 0; k < n; k++) {
        VECTOR b_row = b[k * columns + column];
        EACH(r, ROWS) sum[r] += a[(top + r) * n + k] * b_row;
    }
#endif
    EACH(r, ROWS) c[(top + r) * columns + column] = sum[r];
}
