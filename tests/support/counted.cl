// Kernels whose figures can be worked out by hand, for groups of 256. A comment gives the figure of
// its line. tests/bench/lines_peer.cu compiles them as CUDA too.
#define PARAMETERS global const float *in, global float *out, int n
#define BEGIN int i = get_global_id(0), lane = get_local_id(0)
#define FILL_TILE                                                                                  \
    local float tile[33 * 256];                                                                    \
    for (int k = lane; k < 33 * 256; k += 256)                                                     \
        tile[k] = k + n;                                                                           \
    barrier(CLK_LOCAL_MEM_FENCE)

kernel void in_order(PARAMETERS) {
    BEGIN;
    out[i] = in[i]; // sectors_per_request 4
}

kernel void shifted(PARAMETERS) {
    BEGIN;
    float value = in[i + 1]; // sectors_per_request 5
    out[i] = value;
}

kernel void every_other(PARAMETERS) {
    BEGIN;
    float value = in[2 * i]; // sectors_per_request 8
    out[i] = value;
}

kernel void far_apart(PARAMETERS) {
    BEGIN;
    float value = in[9 * i]; // sectors_per_request 32
    out[i] = value;
}

kernel void broadcast(PARAMETERS) {
    BEGIN;
    float value = in[i / 32]; // sectors_per_request 1
    out[i] = value;
}

kernel void vectors(PARAMETERS) {
    BEGIN;
    float4 value = ((global const float4 *)in)[i]; // sectors_per_request 16
    out[i] = value.x * value.y + value.z * value.w;
}

kernel void two_ways(PARAMETERS) {
    BEGIN;
    FILL_TILE;
    out[i] = tile[2 * lane]; // bank_conflicts 2
}

kernel void column(PARAMETERS) {
    BEGIN;
    FILL_TILE;
    out[i] = tile[32 * lane]; // bank_conflicts 32
}

kernel void padded_column(PARAMETERS) {
    BEGIN;
    FILL_TILE;
    out[i] = tile[33 * lane]; // bank_conflicts 1
}

kernel void shared_words(PARAMETERS) {
    BEGIN;
    FILL_TILE;
    out[i] = tile[lane / 8 * 32]; // bank_conflicts 4
}

kernel void one_in_four(PARAMETERS) {
    BEGIN;
    if (lane % 4 == 0) {
        float value = 0;
#pragma unroll 1
        for (int k = 0; k < n; k++)
            value = value * in[k] + 1; // active_lanes 0.25
        out[i] = value;
    }
}

kernel void triangle(PARAMETERS) {
    BEGIN;
    float value = 0;
#pragma unroll 1
    for (int k = 0; k <= lane % 32; k++)
        value = value * in[k] + 1; // active_lanes 0.515625
    out[i] = value;
}
