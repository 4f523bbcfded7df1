// Rays against the triangles of algo.bvh, which a kernel takes as `global const Bvh *`.
//
//   BvhHit hit = bvh_trace(scene, origin, direction, 1e-4f, RAY_MISS);
//   if (hit.triangle >= 0) ... origin + hit.distance * direction ...
#ifndef KILN_BVH_H
#define KILN_BVH_H

#include "ray.h"

// The fields are private. A branch holds the boxes of its two children: each of x, y and z is
// (first's low, second's low, first's high, second's high). links.xy are the children: an element
// number for a branch, its negative for a leaf, and 0 for none. A leaf holds a triangle's corners
// in x, y and z, and its number in links.x. Element 0 is a branch with the root as its one child.
typedef struct KilnBvh {
    float4 x, y, z;
    int4 links;
} Bvh;

typedef struct KilnBvhHit {
    float3 normal;  // A unit vector along cross(b - a, c - a), whichever side was hit.
    float2 uv;      // The point is a + uv.x * (b - a) + uv.y * (c - a).
    float distance; // RAY_MISS if nothing was hit.
    int triangle;   // From 0; -1 if nothing was hit.
} BvhHit;

// The builder splits on 48 bits of position, then on 30 bits of the triangle's rank.
#define KILN_BVH_DEPTH 80

// Narrows both children's spans, as (enter, enter, leave, leave), to their extent on one axis.
static inline float4 kiln_bvh_slabs(float4 spans, float4 planes, float origin, float inverse) {
    float4 at = (planes - origin) * inverse;
    at = inverse < 0 ? at.zwxy : at;
    return (at > spans) == (int4)(-1, -1, 0, 0) ? at
                                                : spans; // The later entries, the earlier exits.
}

static inline BvhHit kiln_bvh_walk(global const Bvh *bvh, float3 origin, float3 direction,
                                   float from, float to, bool takes_any) {
    BvhHit hit = {(float3)(0), (float2)(0), RAY_MISS, -1};
    float squared = kiln_ray_dot(direction, direction);
    float3 size = fabs(origin);
    if (!(squared > 0 && squared < FLT_MAX && size.x + size.y + size.z < FLT_MAX && from < to))
        return hit;                     // A NaN would otherwise visit every box.
    to = to < RAY_MISS ? to : RAY_MISS; // A miss would lie before INFINITY, and count as a hit.
    KilnRaySpace space = kiln_ray_space(origin, direction);
    float3 inverse = 1 / (fabs(direction) > 1e-30f ? direction : (float3)(1e-30f));

    int postponed[KILN_BVH_DEPTH], count = 0, at = 0, leaf = 0;
    do {
        if (at < 0) {
            global const Bvh *node = bvh - at;
            float3 met = kiln_ray_triangle(space, node->x.xyz, node->y.xyz, node->z.xyz);
            if (met.x > from && (met.x < to || (met.x == to && node->links.x < hit.triangle))) {
                hit.distance = to = met.x, hit.uv = met.yz, hit.triangle = node->links.x;
                leaf = -at;
                count = takes_any ? 0 : count;
            }
            at = 0;
        } else {
            global const Bvh *node = bvh + at;
            float4 spans =
                kiln_bvh_slabs((float4)(from, from, to, to), node->x, origin.x, inverse.x);
            spans = kiln_bvh_slabs(spans, node->y, origin.y, inverse.y);
            spans = kiln_bvh_slabs(spans, node->z, origin.z, inverse.z);
            // The margin keeps rounding from losing a box that the ray grazes.
            int2 next = spans.xy <= spans.zw * 1.000002f ? node->links.xy : (int2)(0);
            next = next.x == 0 || (next.y != 0 && spans.y < spans.x) ? next.yx : next;
            if (next.y != 0 && count < KILN_BVH_DEPTH)
                postponed[count++] = next.y;
            at = next.x;
        }
        if (at == 0 && count > 0)
            at = postponed[--count];
    } while (at != 0);

    if (leaf != 0 && !takes_any) {
        float3 a = bvh[leaf].x.xyz;
        hit.normal = normalize(kiln_ray_cross(bvh[leaf].y.xyz - a, bvh[leaf].z.xyz - a));
    }
    return hit;
}

// The nearest hit whose distance lies between `from` and `to`.
static inline BvhHit bvh_trace(global const Bvh *bvh, float3 origin, float3 direction, float from,
                               float to) {
    return kiln_bvh_walk(bvh, origin, direction, from, to, false);
}

// Whether there is any such hit, which is quicker to find: for shadows.
static inline bool bvh_blocked(global const Bvh *bvh, float3 origin, float3 direction, float from,
                               float to) {
    return kiln_bvh_walk(bvh, origin, direction, from, to, true).triangle >= 0;
}

// The corners of a box round all the triangles. With none, low lies above high.
static inline float3 bvh_low(global const Bvh *bvh) {
    return (float3)(bvh->x.x, bvh->y.x, bvh->z.x);
}

static inline float3 bvh_high(global const Bvh *bvh) {
    return (float3)(bvh->x.z, bvh->y.z, bvh->z.z);
}

#endif
