// Ken Perlin's two kinds of gradient noise. Values lie between -1 and 1, features are about one
// unit wide, and the pattern does not repeat. Add an offset to the point for another pattern.
#ifndef KILN_NOISE_H
#define KILN_NOISE_H

// PoCL does not inline floor() or dot(), and those calls would cost more than the noise.
static inline int kiln_noise_floor(float x) {
    int whole = (int)x;
    return whole - (x < (float)whole);
}

static inline int3 kiln_noise_cell(float3 p) {
    return (int3)(kiln_noise_floor(p.x), kiln_noise_floor(p.y), kiln_noise_floor(p.z));
}

static inline float3 kiln_noise_corner(int3 cell) {
    return (float3)((float)cell.x, (float)cell.y, (float)cell.z);
}

static inline float kiln_noise_dot(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline uint kiln_noise_hash(int3 cell) {
    uint bits =
        (uint)cell.x * 0x9E3779B1u + (uint)cell.y * 0x85EBCA77u + (uint)cell.z * 0xC2B2AE3Du;
    bits = (bits ^ bits >> 16 ^ 0x68E31DA4u) * 0x7FEB352Du;
    return (bits ^ bits >> 15) * 0x846CA68Bu;
}

// One of eight unit vectors, none along an axis.
static inline float3 kiln_noise_gradient2(int3 cell) {
    uint bits = kiln_noise_hash(cell);
    float x = bits >> 31 ? 0.92387953f : 0.38268343f, y = 1.30656296f - x;
    return (float3)(bits >> 30 & 1 ? x : -x, bits >> 29 & 1 ? y : -y, 0);
}

// Towards one of the twelve edges of a cube.
static inline float3 kiln_noise_gradient3(int3 cell) {
    uint bits = kiln_noise_hash(cell), axis = (bits >> 14 & 0xffff) * 3 >> 16;
    float a = bits >> 31 ? 1 : -1, b = bits >> 30 & 1 ? 1 : -1;
    return (float3)(axis == 0 ? 0 : a, axis == 0 ? a : axis == 1 ? 0 : b, axis == 2 ? 0 : b);
}

// Goes from a to b with no jump in slope or curvature at either end.
static inline float kiln_noise_blend(float a, float b, float t) {
    return a + (b - a) * t * t * t * (t * (t * 6 - 15) + 10);
}

static inline float kiln_perlin_ramp(int3 cell, float3 within, int3 corner, bool is_flat) {
    float3 gradient =
        is_flat ? kiln_noise_gradient2(cell + corner) : kiln_noise_gradient3(cell + corner);
    return kiln_noise_dot(gradient, within - kiln_noise_corner(corner));
}

static inline float kiln_perlin_face(float3 p, int z, bool is_flat) {
    int3 cell = kiln_noise_cell(p);
    float3 at = p - kiln_noise_corner(cell);
    float top = kiln_noise_blend(kiln_perlin_ramp(cell, at, (int3)(0, 0, z), is_flat),
                                 kiln_perlin_ramp(cell, at, (int3)(1, 0, z), is_flat), at.x);
    float bottom = kiln_noise_blend(kiln_perlin_ramp(cell, at, (int3)(0, 1, z), is_flat),
                                    kiln_perlin_ramp(cell, at, (int3)(1, 1, z), is_flat), at.x);
    return kiln_noise_blend(top, bottom, at.y);
}

static inline float noise_perlin2(float2 p) {
    return 1.5f * kiln_perlin_face((float3)(p.x, p.y, 0), 0, true);
}

static inline float noise_perlin3(float3 p) {
    return 0.96f * kiln_noise_blend(kiln_perlin_face(p, 0, false), kiln_perlin_face(p, 1, false),
                                    p.z - (float)kiln_noise_floor(p.z));
}

// What one corner of a simplex adds: the slope in xyz and the value in w.
static inline float4 kiln_simplex_bump(float3 gradient, float3 offset) {
    float fade = 0.5f - kiln_noise_dot(offset, offset), ramp = kiln_noise_dot(gradient, offset);
    fade = fade > 0 ? fade : 0;
    return fade * fade * fade * (float4)(fade * gradient - 8 * ramp * offset, fade * ramp);
}

static inline float4 kiln_simplex_corner2(int3 cell, float3 within, int3 corner) {
    float unskew = 0.21132487f * (float)(corner.x + corner.y);
    return kiln_simplex_bump(kiln_noise_gradient2(cell + corner),
                             within - kiln_noise_corner(corner) + (float3)(unskew, unskew, 0));
}

// Skewing turns the plane's triangles into halves of unit squares, which are easy to find.
static inline float4 kiln_simplex2(float2 p) {
    float skew = 0.36602540f * (p.x + p.y);
    float3 skewed = (float3)(p.x + skew, p.y + skew, 0);
    int3 cell = kiln_noise_cell(skewed);
    float3 at = skewed - kiln_noise_corner(cell);
    at.xy -= 0.21132487f * (at.x + at.y);
    return 99 * (kiln_simplex_corner2(cell, at, (int3)(0)) +
                 kiln_simplex_corner2(cell, at, (int3)(at.x > at.y, at.x <= at.y, 0)) +
                 kiln_simplex_corner2(cell, at, (int3)(1, 1, 0)));
}

static inline float4 kiln_simplex_corner3(int3 cell, float3 within, int3 corner) {
    float unskew = (float)(corner.x + corner.y + corner.z) * (1.0f / 6);
    return kiln_simplex_bump(kiln_noise_gradient3(cell + corner),
                             within - kiln_noise_corner(corner) + unskew);
}

// A skewed cube holds six tetrahedra: one for each order of the point's coordinates.
static inline float4 kiln_simplex3(float3 p) {
    float3 skewed = p + (p.x + p.y + p.z) * (1.0f / 3);
    int3 cell = kiln_noise_cell(skewed);
    float3 at = skewed - kiln_noise_corner(cell);
    int xy = at.x >= at.y, yz = at.y >= at.z, xz = at.x >= at.z;
    int3 rank = (int3)(xy + xz, 1 - xy + yz, 2 - xz - yz);
    at -= (at.x + at.y + at.z) * (1.0f / 6);
    return 76 *
           (kiln_simplex_corner3(cell, at, (int3)(0)) + kiln_simplex_corner3(cell, at, rank >> 1) +
            kiln_simplex_corner3(cell, at, (rank + 1) >> 1) +
            kiln_simplex_corner3(cell, at, (int3)(1)));
}

static inline float noise_simplex2(float2 p) {
    return kiln_simplex2(p).w;
}

static inline float noise_simplex3(float3 p) {
    return kiln_simplex3(p).w;
}

// The exact gradient of simplex noise.
static inline float2 noise_gradient2(float2 p) {
    return kiln_simplex2(p).xy;
}

static inline float3 noise_gradient3(float3 p) {
    return kiln_simplex3(p).xyz;
}

// A swirling flow with no sources or sinks.
static inline float2 noise_curl2(float2 p) {
    return noise_gradient2(p).yx * (float2)(1, -1);
}

static inline float3 noise_curl3(float3 p) {
    float3 x = noise_gradient3(p), y = noise_gradient3(p + (float3)(31.4f, -47.2f, 12.9f)),
           z = noise_gradient3(p + (float3)(-23.3f, 11.7f, 59.1f));
    return (float3)(z.y - y.z, x.z - z.x, y.x - x.y);
}

// Octaves of simplex noise, each twice as fine and half as strong as the last.
static inline float noise_fbm2(float2 p, int octaves) {
    float sum = 0, total = 0, weight = 1;
    for (int i = 0; i < octaves && i < 24; i++, weight *= 0.5f, p = 2 * p + 7.31f) {
        sum += weight * noise_simplex2(p);
        total += weight;
    }
    return octaves > 0 ? sum / total : 0;
}

static inline float noise_fbm3(float3 p, int octaves) {
    float sum = 0, total = 0, weight = 1;
    for (int i = 0; i < octaves && i < 24; i++, weight *= 0.5f, p = 2 * p + 7.31f) {
        sum += weight * noise_simplex3(p);
        total += weight;
    }
    return octaves > 0 ? sum / total : 0;
}

#endif
