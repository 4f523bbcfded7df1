// Octaves of Perlin noise, each twice as fine and half as strong as the last. The finest has
// CELLS x CELLS cells, and a texture holds exactly that area; coarser ones use a part of it.
#include <kiln/noise.h>

// Where this work-item wants noise, from 0 to 1. Scattered points are like those of bounced rays.
static inline float2 point(int is_scattered) {
    uint x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    uint bits = (y * side + x) * 0x9e3779b9U;
    bits = (bits ^ bits >> 15) * 0x846ca68bU;
    return is_scattered ? (float2)(bits >> 16, bits & 0xffff) / 65536 : (float2)(x, y) / side;
}

static inline void store(global float *out, float value) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = value;
}

kernel void compute(global float *out, int octaves, int is_scattered) {
    float2 p = point(is_scattered) * CELLS / (1 << (octaves - 1));
    float sum = 0, weight = 0.5f;
    for (int i = 0; i < octaves; i++, p *= 2, weight /= 2)
        sum += weight * noise_perlin2(p);
    store(out, sum);
}

// The first and last texels lie on the area's edges.
kernel void bake(write_only image2d_t texture) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 p = (float2)(x, y) * CELLS / (get_image_width(texture) - 1);
    write_imagef(texture, (int2)(x, y), noise_perlin2(p));
}

// Blends the four nearest texels. A GPU has hardware for that, with coarse weights.
constant sampler_t LINEAR =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void fetch(global float *out, int octaves, int is_scattered, read_only image2d_t texture) {
    float2 p = point(is_scattered) * (get_image_width(texture) - 1) / (1 << (octaves - 1));
    float sum = 0, weight = 0.5f;
    for (int i = 0; i < octaves; i++, p *= 2, weight /= 2)
        sum += weight * read_imagef(texture, LINEAR, p + 0.5f).x; // A texel's centre is at 0.5.
    store(out, sum);
}
