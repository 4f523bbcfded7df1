// Where the ray `origin + distance * direction` meets a shape, for distances above 0. The
// direction need not be a unit vector: distances are in multiples of it.
#ifndef KILN_RAY_H
#define KILN_RAY_H

// The distance of a miss. It is finite, so -cl-fast-relaxed-math keeps comparisons with it.
#define RAY_MISS FLT_MAX

// PoCL does not inline dot() and cross(). And no product here may be fused into a sum: triangles
// that share a corner must get the very same numbers for it.
static inline float kiln_ray_dot(float3 a, float3 b) {
#pragma OPENCL FP_CONTRACT OFF
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline float3 kiln_ray_cross(float3 a, float3 b) {
#pragma OPENCL FP_CONTRACT OFF
    return a.yzx * b.zxy - a.zxy * b.yzx;
}

static inline float ray_plane(float3 origin, float3 direction, float3 point, float3 normal) {
    float closing = kiln_ray_dot(direction, normal);
    float along = closing != 0 ? kiln_ray_dot(point - origin, normal) / closing : 0;
    return along > 0 && along < RAY_MISS ? along : RAY_MISS;
}

// From inside, the far wall.
static inline float ray_sphere(float3 origin, float3 direction, float3 center, float radius) {
    float scale = 1 / kiln_ray_dot(direction, direction);
    float closest = kiln_ray_dot(center - origin, direction) * scale;
    float3 aside = origin - center + closest * direction; // Stays accurate for distant spheres.
    float depth = (radius * radius - kiln_ray_dot(aside, aside)) * scale;
    if (!(depth >= 0))
        return RAY_MISS;
    depth = sqrt(depth);
    return closest > depth ? closest - depth : closest + depth > 0 ? closest + depth : RAY_MISS;
}

// Narrows a span of distances to the part between two parallel planes.
static inline float2 kiln_ray_slab(float2 span, float origin, float direction, float low,
                                   float high) {
    if (direction == 0)
        return origin >= low && origin <= high ? span : (float2)(RAY_MISS, 0);
    float enter = ((direction > 0 ? low : high) - origin) / direction;
    float leave = ((direction > 0 ? high : low) - origin) / direction;
    return enter <= leave
               ? (float2)(enter > span.x ? enter : span.x, leave < span.y ? leave : span.y)
               : (float2)(RAY_MISS, 0);
}

// The distances at which the ray enters (x; 0 from inside) and leaves (y) an axis-aligned box. A
// miss is (RAY_MISS, 0), so a march from x to y takes no step.
static inline float2 ray_box(float3 origin, float3 direction, float3 low, float3 high) {
    float2 span = kiln_ray_slab((float2)(0, RAY_MISS), origin.x, direction.x, low.x, high.x);
    span = kiln_ray_slab(span, origin.y, direction.y, low.y, high.y);
    span = kiln_ray_slab(span, origin.z, direction.z, low.z, high.z);
    return span.x <= span.y ? span : (float2)(RAY_MISS, 0);
}

// Axes in which the ray starts at zero and runs along z, and z is its distance.
typedef struct {
    float3 origin, x, y, z;
} KilnRaySpace;

static inline KilnRaySpace kiln_ray_space(float3 origin, float3 direction) {
    float3 z = direction / kiln_ray_dot(direction, direction);
    float3 x = z.x * z.x > z.z * z.z ? (float3)(-z.y, z.x, 0) : (float3)(0, -z.z, z.y);
    KilnRaySpace space = {origin, x, kiln_ray_cross(direction, x), z};
    return space;
}

static inline float3 kiln_ray_corners(float3 axis, float3 a, float3 b, float3 c) {
    return (float3)(kiln_ray_dot(axis, a), kiln_ray_dot(axis, b), kiln_ray_dot(axis, c));
}

static inline bool kiln_ray_one_sided(float3 v) {
    return (v.x > 0 && v.y > 0 && v.z > 0) || (v.x < 0 && v.y < 0 && v.z < 0);
}

// Seen along the ray, a triangle is hit if it covers the point (0, 0). Neighbours agree on which
// side of their shared edge that lies, so no ray slips between them (Woop, Benthin and Wald, 2013).
static inline float3 kiln_ray_triangle(KilnRaySpace space, float3 a, float3 b, float3 c) {
    float3 miss = (float3)(RAY_MISS, 0, 0);
    a -= space.origin, b -= space.origin, c -= space.origin;
    float3 x = kiln_ray_corners(space.x, a, b, c), y = kiln_ray_corners(space.y, a, b, c);
    float3 areas = kiln_ray_cross(x, y); // Each corner's weight: the area across from it.
    float total = areas.x + areas.y + areas.z;
    if (((areas.x < 0 || areas.y < 0 || areas.z < 0) &&
         (areas.x > 0 || areas.y > 0 || areas.z > 0)) ||
        total == 0)
        return miss;
    if (kiln_ray_one_sided(x) || kiln_ray_one_sided(y)) // Edge-on, areas can round to zero.
        return miss;
    float3 weights = areas / total;
    float along = kiln_ray_dot(weights, kiln_ray_corners(space.z, a, b, c));
    return along > 0 && along < RAY_MISS ? (float3)(along, weights.y, weights.z) : miss;
}

// The distance in x, from either side. The point is a + y * (b - a) + z * (c - a).
static inline float3 ray_triangle(float3 origin, float3 direction, float3 a, float3 b, float3 c) {
    return kiln_ray_triangle(kiln_ray_space(origin, direction), a, b, c);
}

#endif
