// Rotations as unit quaternions in a float4, with the real part in w. They follow the conventions
// of <kiln/matrix.h>. Call normalize() now and then on one that is multiplied again and again.
#ifndef KILN_QUATERNION_H
#define KILN_QUATERNION_H

#include "matrix.h"

static inline float4 quat_identity(void) {
    return (float4)(0, 0, 0, 1);
}

static inline float4 quat_rotation(float3 axis, float angle) {
    return (float4)(sin(angle / 2) * normalize(axis), cos(angle / 2));
}

// The opposite rotation.
static inline float4 quat_conj(float4 q) {
    return (float4)(-q.xyz, q.w);
}

static inline float4 quat_mul(float4 a, float4 b) {
    return (float4)(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

static inline float3 quat_apply(float4 q, float3 v) {
    return v + 2 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

// The least rotation that turns one direction into another.
static inline float4 quat_between(float3 from, float3 to) {
    float3 start = normalize(from), halfway = start + normalize(to);
    float4 q = (float4)(cross(start, halfway), dot(halfway, halfway) / 2);
    if (dot(q, q) < 1e-12f) // They are opposite, so any axis at right angles will do.
        q = fabs(start.x) > fabs(start.z) ? (float4)(-start.y, start.x, 0, 0)
                                          : (float4)(0, -start.z, start.y, 0);
    return normalize(q);
}

// From a at t = 0 to b at t = 1, the short way round at a steady rate.
static inline float4 quat_slerp(float4 a, float4 b, float t) {
    b = dot(a, b) < 0 ? -b : b;
    float angle = 2 * atan2(length(a - b), length(a + b));
    return normalize(angle < 1e-3f ? mix(a, b, t) : sin((1 - t) * angle) * a + sin(t * angle) * b);
}

static inline Mat3 quat_to_mat3(float4 q) {
    return mat3_columns(quat_apply(q, (float3)(1, 0, 0)), quat_apply(q, (float3)(0, 1, 0)),
                        quat_apply(q, (float3)(0, 0, 1)));
}

// Each case is the quaternion times one of its own parts, chosen to be a large one.
static inline float4 quat_from_mat3(Mat3 m) {
    float3 sum = (float3)(m.y.z + m.z.y, m.z.x + m.x.z, m.x.y + m.y.x);
    float3 difference = (float3)(m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x);
    if (m.z.z < 0 && m.x.x > m.y.y)
        return normalize((float4)(1 + m.x.x - m.y.y - m.z.z, sum.z, sum.y, difference.x));
    if (m.z.z < 0)
        return normalize((float4)(sum.z, 1 - m.x.x + m.y.y - m.z.z, sum.x, difference.y));
    if (m.x.x < -m.y.y)
        return normalize((float4)(sum.y, sum.x, 1 - m.x.x - m.y.y + m.z.z, difference.z));
    return normalize((float4)(difference, 1 + m.x.x + m.y.y + m.z.z));
}

#endif
