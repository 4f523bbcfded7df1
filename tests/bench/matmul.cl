// c = a * b, for square matrices. A group makes TILE x TILE of c, and a work-item ROWS of those.
kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), top = get_group_id(1) * TILE;
    float sum[ROWS] = {0};
    for (int first = 0; first < n; first += TILE) {
        for (int r = 0; r < ROWS; r++) {
            int row = y + r * (TILE / ROWS);
            a_tile[row][x] = a[(top + row) * n + first + x];
            b_tile[row][x] = b[(first + row) * n + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll UNROLL
        for (int k = 0; k < TILE; k++)
            for (int r = 0; r < ROWS; r++)
                sum[r] += a_tile[y + r * (TILE / ROWS)][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < ROWS; r++)
        c[(top + y + r * (TILE / ROWS)) * n + column] = sum[r];
}
