// Signed distances from a point to a shape, negative inside. Shapes are centred on the origin, so
// subtract a position from the point to move one. Subtract from a distance to round the shape.
#ifndef KILN_SDF_H
#define KILN_SDF_H

// PoCL's length() guards against overflow beyond 10^19, which doubles the time of a ray marcher.
static inline float kiln_length2(float2 v) {
    return sqrt(dot(v, v));
}

static inline float kiln_length3(float3 v) {
    return sqrt(dot(v, v));
}

static inline float sdf_circle(float2 p, float radius) {
    return kiln_length2(p) - radius;
}

static inline float sdf_rectangle(float2 p, float2 half_size) {
    float2 beyond = fabs(p) - half_size;
    return kiln_length2(fmax(beyond, 0.0f)) + fmin(fmax(beyond.x, beyond.y), 0.0f);
}

static inline float sdf_sphere(float3 p, float radius) {
    return kiln_length3(p) - radius;
}

static inline float sdf_box(float3 p, float3 half_size) {
    float3 beyond = fabs(p) - half_size;
    return kiln_length3(fmax(beyond, 0.0f)) + fmin(fmax(beyond.x, fmax(beyond.y, beyond.z)), 0.0f);
}

// Through the origin, and solid behind its unit normal.
static inline float sdf_plane(float3 p, float3 normal) {
    return dot(p, normal);
}

// A ring round the y axis.
static inline float sdf_torus(float3 p, float ring_radius, float tube_radius) {
    return sdf_circle((float2)(kiln_length2(p.xz) - ring_radius, p.y), tube_radius);
}

// Along the y axis.
static inline float sdf_cylinder(float3 p, float radius, float half_height) {
    return sdf_rectangle((float2)(kiln_length2(p.xz), p.y), (float2)(radius, half_height));
}

// Everything within `radius` of the line from a to b.
static inline float sdf_capsule(float3 p, float3 a, float3 b, float radius) {
    float along = dot(p - a, b - a) / fmax(dot(b - a, b - a), FLT_MIN);
    return kiln_length3(p - a - clamp(along, 0.0f, 1.0f) * (b - a)) - radius;
}

static inline float sdf_segment(float2 p, float2 a, float2 b, float radius) {
    return sdf_capsule((float3)(p.x, p.y, 0), (float3)(a.x, a.y, 0), (float3)(b.x, b.y, 0), radius);
}

// Shapes melt together where their distances differ by less than `blend`; 0 leaves a sharp seam.
static inline float sdf_union(float a, float b, float blend) {
    float overlap = blend - fabs(a - b);
    return (a < b ? a : b) - (overlap > 0 ? overlap * overlap / (4 * blend) : 0);
}

static inline float sdf_intersect(float a, float b, float blend) {
    return -sdf_union(-a, -b, blend);
}

// What is left of a when b is cut out.
static inline float sdf_subtract(float a, float b, float blend) {
    return sdf_intersect(a, -b, blend);
}

// The point within its tile, so that one shape appears in every tile. A period of 0 is no repeat.
static inline float3 sdf_repeat(float3 p, float3 period) {
    return period > 0.0f ? p - period * rint(p / period) : p;
}

// Sets `normal` to the unit gradient of `distance`, an expression in the float3 variable `p`, by
// trying it at the corners of a small tetrahedron: SDF_NORMAL(normal, p, scene(p, time), 1e-3f);
#define SDF_NORMAL(normal, p, distance, size)                                                      \
    do {                                                                                           \
        float3 kiln_center = (p), kiln_sum = (float3)(0);                                          \
        for (int kiln_i = 0; kiln_i < 4; kiln_i++) {                                               \
            float3 kiln_corner =                                                                   \
                (float3)(kiln_i & 1 ? -1 : 1, kiln_i & 2 ? -1 : 1, kiln_i % 3 ? -1 : 1);           \
            float3 p = kiln_center + (size)*kiln_corner;                                           \
            kiln_sum += kiln_corner * (distance);                                                  \
        }                                                                                          \
        (normal) = normalize(kiln_sum);                                                            \
    } while (0)

#endif
