// Small matrices, stored as columns: m.x is where the matrix sends the x axis. A product applies
// its right factor first. Angles are in radians, and turn x towards y.
#ifndef KILN_MATRIX_H
#define KILN_MATRIX_H

typedef struct KilnMat2 {
    float2 x, y;
} Mat2;

typedef struct KilnMat3 {
    float3 x, y, z;
} Mat3;

typedef struct KilnMat4 {
    float4 x, y, z, w;
} Mat4;

static inline Mat2 mat2_columns(float2 x, float2 y) {
    Mat2 m = {x, y};
    return m;
}

static inline Mat2 mat2_identity(void) {
    return mat2_columns((float2)(1, 0), (float2)(0, 1));
}

static inline Mat2 mat2_rotation(float angle) {
    float cosine = cos(angle), sine = sin(angle);
    return mat2_columns((float2)(cosine, sine), (float2)(-sine, cosine));
}

static inline float2 mat2_apply(Mat2 m, float2 v) {
    return m.x * v.x + m.y * v.y;
}

static inline Mat2 mat2_mul(Mat2 a, Mat2 b) {
    return mat2_columns(mat2_apply(a, b.x), mat2_apply(a, b.y));
}

static inline Mat2 mat2_transpose(Mat2 m) {
    return mat2_columns((float2)(m.x.x, m.y.x), (float2)(m.x.y, m.y.y));
}

static inline float mat2_determinant(Mat2 m) {
    return m.x.x * m.y.y - m.y.x * m.x.y;
}

static inline Mat2 mat2_inverse(Mat2 m) {
    float scale = 1 / mat2_determinant(m);
    return mat2_columns(scale * (float2)(m.y.y, -m.x.y), scale * (float2)(-m.y.x, m.x.x));
}

static inline Mat3 mat3_columns(float3 x, float3 y, float3 z) {
    Mat3 m = {x, y, z};
    return m;
}

static inline Mat3 mat3_scaling(float3 factors) {
    return mat3_columns((float3)(factors.x, 0, 0), (float3)(0, factors.y, 0),
                        (float3)(0, 0, factors.z));
}

static inline Mat3 mat3_identity(void) {
    return mat3_scaling((float3)(1));
}

// About an axis of any length, by the right-hand rule.
static inline Mat3 mat3_rotation(float3 axis, float angle) {
    float cosine = cos(angle);
    float3 unit = normalize(axis), along = (1 - cosine) * unit, across = sin(angle) * unit;
    return mat3_columns(along * unit.x + (float3)(cosine, across.z, -across.y),
                        along * unit.y + (float3)(-across.z, cosine, across.x),
                        along * unit.z + (float3)(across.y, -across.x, cosine));
}

// A camera's axes: x to the right, y up and z backwards. `up` must not lie along `forward`.
static inline Mat3 mat3_look(float3 forward, float3 up) {
    float3 back = -normalize(forward), right = normalize(cross(up, back));
    return mat3_columns(right, cross(back, right), back);
}

static inline float3 mat3_apply(Mat3 m, float3 v) {
    return m.x * v.x + m.y * v.y + m.z * v.z;
}

static inline Mat3 mat3_mul(Mat3 a, Mat3 b) {
    return mat3_columns(mat3_apply(a, b.x), mat3_apply(a, b.y), mat3_apply(a, b.z));
}

static inline Mat3 mat3_transpose(Mat3 m) {
    return mat3_columns((float3)(m.x.x, m.y.x, m.z.x), (float3)(m.x.y, m.y.y, m.z.y),
                        (float3)(m.x.z, m.y.z, m.z.z));
}

static inline float mat3_determinant(Mat3 m) {
    return dot(m.x, cross(m.y, m.z));
}

static inline Mat3 mat3_inverse(Mat3 m) {
    float scale = 1 / mat3_determinant(m);
    return mat3_transpose(
        mat3_columns(scale * cross(m.y, m.z), scale * cross(m.z, m.x), scale * cross(m.x, m.y)));
}

static inline Mat4 mat4_columns(float4 x, float4 y, float4 z, float4 w) {
    Mat4 m = {x, y, z, w};
    return m;
}

// Applies `linear`, then moves by `translation`.
static inline Mat4 mat4_affine(Mat3 linear, float3 translation) {
    return mat4_columns((float4)(linear.x, 0), (float4)(linear.y, 0), (float4)(linear.z, 0),
                        (float4)(translation, 1));
}

static inline Mat4 mat4_identity(void) {
    return mat4_affine(mat3_identity(), (float3)(0));
}

static inline float4 mat4_apply(Mat4 m, float4 v) {
    return m.x * v.x + m.y * v.y + m.z * v.z + m.w * v.w;
}

static inline float3 mat4_point(Mat4 m, float3 point) {
    float4 moved = mat4_apply(m, (float4)(point, 1));
    return moved.xyz / moved.w;
}

static inline float3 mat4_direction(Mat4 m, float3 direction) {
    return mat4_apply(m, (float4)(direction, 0)).xyz;
}

static inline Mat4 mat4_mul(Mat4 a, Mat4 b) {
    return mat4_columns(mat4_apply(a, b.x), mat4_apply(a, b.y), mat4_apply(a, b.z),
                        mat4_apply(a, b.w));
}

static inline Mat4 mat4_transpose(Mat4 m) {
    return mat4_columns((float4)(m.x.x, m.y.x, m.z.x, m.w.x), (float4)(m.x.y, m.y.y, m.z.y, m.w.y),
                        (float4)(m.x.z, m.y.z, m.z.z, m.w.z), (float4)(m.x.w, m.y.w, m.z.w, m.w.w));
}

// The cross product in four dimensions: its dot product with v is the determinant of (v, a, b, c).
static inline float4 kiln_cross4(float4 a, float4 b, float4 c) {
    float3 across = cross(b.xyz, c.xyz);
    return (float4)(a.w * across + cross(a.xyz, b.xyz * c.w - c.xyz * b.w), -dot(a.xyz, across));
}

static inline float mat4_determinant(Mat4 m) {
    return dot(m.x, kiln_cross4(m.y, m.z, m.w));
}

static inline Mat4 mat4_inverse(Mat4 m) {
    float scale = 1 / mat4_determinant(m);
    return mat4_transpose(
        mat4_columns(scale * kiln_cross4(m.y, m.z, m.w), -scale * kiln_cross4(m.x, m.z, m.w),
                     scale * kiln_cross4(m.x, m.y, m.w), -scale * kiln_cross4(m.x, m.y, m.z)));
}

#endif
