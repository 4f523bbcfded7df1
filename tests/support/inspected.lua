-- Kernels with known appetites.
return [[
kernel void step(global float *x) { x[get_global_id(0)] *= 2; }

kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void tiled(global float *x, local float *extra) {
    local float tile[4096];
    int i = get_local_id(0) + 8 * get_local_id(1);
    for (int j = i; j < 4096; j += 64) tile[j] = x[j];
    extra[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = tile[(int)x[i] & 4095] + extra[63 - i];
}

#ifdef HUNGRY
kernel void hungry(global float *x, int turns) {
    float v[64];
    #pragma unroll
    for (int j = 0; j < 64; j++) v[j] = x[get_global_id(0) * 64 + j];
    for (int t = 0; t < turns; t++)
        #pragma unroll
        for (int j = 0; j < 64; j++) v[j] = v[j] * v[(j + 7) % 64] + t;
    #pragma unroll
    for (int j = 0; j < 64; j++) x[get_global_id(0) * 64 + j] = v[j];
}
#endif
]]
