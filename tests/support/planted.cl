// Pairs of kernels: one with a planted slowness, and the same after following the advice.

kernel void stride(global const float *in, global float *out, int rows, int columns) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += in[i * columns + k]; // stride
    out[i] = sum;
}

kernel void stride_fixed(global const float *in, global float *out, int rows, int columns) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += in[k * rows + i];
    out[i] = sum;
}

typedef struct {
    float x, y, z, mass, vx, vy, vz, charge;
} Body;
#define AT(array, index) array[index]

kernel void field(global const Body *bodies, global float *out) {
    int i = get_global_id(0);
    out[i] = 2 * AT(bodies, i).mass; // field
}

kernel void field_fixed(global const float *masses, global float *out) {
    int i = get_global_id(0);
    out[i] = 2 * masses[i];
}

kernel void bank_conflict(global const float *in, global float *out, int n) {
    local float tile[32][32];
    int x = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int y = get_local_id(1); y < 32; y += get_local_size(1))
        tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 32; y += get_local_size(1))
        out[(left + y) * n + top + x] = tile[x][y]; // bank_conflict
}

kernel void bank_conflict_fixed(global const float *in, global float *out, int n) {
    local float tile[32][33];
    int x = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int y = get_local_id(1); y < 32; y += get_local_size(1))
        tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 32; y += get_local_size(1))
        out[(left + y) * n + top + x] = tile[x][y];
}

static uint scramble(uint x, uint factor, int steps) {
    for (int k = 0; k < steps; k++)
        x = (x ^ x >> 15) * factor + 1;
    return x;
}

kernel void divergence(global uint *out, int steps) {
    uint i = get_global_id(0);
    if (i % 2) // divergence
        out[i] = scramble(i, 0x2c1b3c6dU, steps);
    else
        out[i] = ~scramble(i, 0x297a2d39U, steps + 1);
}

kernel void divergence_fixed(global uint *out, int steps) {
    uint i = get_global_id(0);
    if (i / 32 % 2)
        out[i] = scramble(i, 0x2c1b3c6dU, steps);
    else
        out[i] = ~scramble(i, 0x297a2d39U, steps + 1);
}

#define DAMPING 0.999

kernel void doubles(global float *out, int steps) {
    float x = get_global_id(0);
    for (int k = 0; k < steps; k++)
        x = x * DAMPING + 1; // double
    out[get_global_id(0)] = x;
}

kernel void doubles_fixed(global float *out, int steps) {
    float x = get_global_id(0);
    for (int k = 0; k < steps; k++)
        x = x * 0.999f + 1;
    out[get_global_id(0)] = x;
}

kernel void atomics(global const uint *in, global uint *bins, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[in[i] % 32]); // atomics
}

kernel void atomics_fixed(global const uint *in, global uint *bins, int n) {
    local uint own[32];
    int lane = get_local_id(0);
    if (lane < 32)
        own[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&own[in[i] % 32]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 32)
        atomic_add(&bins[lane], own[lane]);
}

kernel void repeated_reads(global const float *a, global const float *b, global float *c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column]; // repeated_reads
    c[row * n + column] = sum;
}

kernel void repeated_reads_fixed(global const float *a, global const float *b, global float *c,
                                 int n) {
    local float a_tile[16][16], b_tile[16][16];
    int column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int first = 0; first < n; first += 16) {
        a_tile[y][x] = a[row * n + first + x];
        b_tile[y][x] = b[(first + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void gather(global const float *in, global const uint *at, global float *out, uint mask) {
    int i = get_global_id(0);
    out[i] = in[at[i] & mask]; // scattered
}

kernel void few_groups(global const float *in, global float *out, int n) { // few_groups
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = 2 * in[i];
}

kernel void small_groups(global uint *out, int steps) { // small_groups
    out[get_global_id(0)] = scramble(get_global_id(0), 0x2c1b3c6dU, steps);
}

// Only NVIDIA's driver tells where a private array is.
kernel void registers(global const uint *in, global uint *out, int steps) {
    uint seen[64] = {0}, x = in[get_global_id(0)], sum = 0;
    for (int k = 0; k < steps; k++) {
        x = x * 0x2c1b3c6dU + 1;
        seen[x >> 30]++; // registers
    }
    for (int k = 0; k < 4; k++)
        sum = sum * 31 + seen[k];
    out[get_global_id(0)] = sum;
}

kernel void registers_fixed(global const uint *in, global uint *out, int steps) {
    uint4 seen = 0;
    uint x = in[get_global_id(0)];
    for (int k = 0; k < steps; k++) {
        x = x * 0x2c1b3c6dU + 1;
        seen -= as_uint4(x >> 30 == (uint4)(0, 1, 2, 3));
    }
    out[get_global_id(0)] = ((seen.x * 31 + seen.y) * 31 + seen.z) * 31 + seen.w;
}
