#include <kiln/bvh.h>
#include <kiln/color.h>
#include <kiln/random.h>

#define KNOT_PATCHES 16
#define SUN_COSINE 0.975f // Of the angle from its centre to its rim: wide, for soft shadows.

typedef struct {
    float3 position, right, up, forward, zenith, horizon, to_sun;
    float focal, distance, roughness, paint, blur, sun;
    int bounces, caustics;
} Look;

// A point of a patch, for u and v from 0 to 1.
float3 surface(int patch, float u, float v) {
    float2 circle = (float2)(cospi(2 * v), sinpi(2 * v));
    if (patch >= KNOT_PATCHES) { // Balls, shrinking along a spiral.
        float i = patch - KNOT_PATCHES, radius = 0.5f / (1 + 0.17f * i), angle = 2.3f * i + 0.05f;
        float3 centre = (1.6f + 0.05f * i) * (float3)(cos(angle), 0, sin(angle));
        float2 ring = sinpi(u) * circle;
        return centre + radius * (float3)(ring.x, 1 - cospi(u), ring.y);
    }
    float t = 2 * (patch + u) / KNOT_PATCHES; // A trefoil knot, as a rope of twisted strands.
    float3 out = (float3)(sinpi(2 * t), cospi(2 * t), 0), z = (float3)(0, 0, 1);
    float3 aside = 0.34f * (cospi(3 * t) * out + sinpi(3 * t) * z);
    float3 middle = 0.68f * out + aside;
    float3 along = 2 * cross(middle, z) + 1.02f * (cospi(3 * t) * z - sinpi(3 * t) * out);
    float3 x = normalize(aside), y = normalize(cross(along, x));
    float radius = 0.165f + 0.02f * cospi(10 * v + 20 * t);
    return (float3)(0, 0.985f, 0) + middle + radius * (circle.x * x - circle.y * y);
}

// Each work-item makes the two triangles of one square.
kernel void model(global float4 *corners, global float4 *normals) {
    int side = get_global_size(0), patch = get_global_id(2);
    int first = 6 * ((patch * side + get_global_id(1)) * side + get_global_id(0));
    const int right[] = {0, 1, 1, 0, 1, 0}, down[] = {0, 0, 1, 0, 1, 1};
    for (int i = 0; i < 6; i++) {
        float u = (float)(get_global_id(0) + right[i]) / side;
        float v = (float)(get_global_id(1) + down[i]) / side, e = 0.002f;
        corners[first + i] = (float4)(surface(patch, u, v), 0);
        u = clamp(u, e, 1 - e); // A ball's poles have no sideways slope.
        float3 normal = cross(surface(patch, u + e, v) - surface(patch, u - e, v),
                              surface(patch, u, v + e) - surface(patch, u, v - e));
        normals[first + i] = (float4)(normalize(normal), 0);
    }
}

enum {
    MATT,
    LACQUER,
    METAL,
    GLASS
};

// The floor, the knot, and the balls in turn: the share of light that each keeps, and what it is.
constant float4 MATERIALS[] = {
    {0.26f, 0.34f, 0.46f, MATT},    {1, 0.64f, 0.24f, METAL},       {0.96f, 0.99f, 1, GLASS},
    {0.55f, 0.01f, 0.02f, LACQUER}, {0.01f, 0.25f, 0.3f, LACQUER},  {0.7f, 0.65f, 0.55f, LACQUER},
    {0.85f, 0.87f, 0.9f, METAL},    {0.02f, 0.08f, 0.45f, LACQUER},
};

// Two numbers from 0 to 1 pick a direction, evenly among those with at least this cosine to `axis`.
float3 in_cone(float3 axis, float cosine, float2 dice) {
    float3 side = normalize((float3)(axis.z, 0, -axis.x));
    float height = mix(cosine, 1, dice.x), across, along = sincos(2 * M_PI_F * dice.y, &across);
    return height * axis + sqrt(1 - height * height) * (across * side + along * cross(axis, side));
}

// The light that arrives along one ray, found by following it backwards from bounce to bounce.
float3 follow(global const Bvh *bvh, global const float4 *normals, int patch_size, const Look *look,
              float3 at, float3 ray, float3 dice, Random *rng) {
    float3 sunlight = look->sun * (float3)(1, 0.9f, 0.75f), light = 0, kept = 1;
    bool sees_sun = true, has_scattered = false;
    for (int bounce = 0;; bounce++, dice = random_float3(rng)) {
        float3 normal = (float3)(0, 1, 0);
        float to_floor = ray_plane(at, ray, 0, normal);
        BvhHit hit = bvh_trace(bvh, at, ray, 0, to_floor);
        if (hit.triangle < 0 && to_floor == RAY_MISS) {
            float3 sky = mix(look->horizon, look->zenith, ray.y);
            bool is_sun = sees_sun && dot(ray, look->to_sun) > SUN_COSINE;
            return light + kept * (sky + (is_sun ? sunlight / (2 - 2 * SUN_COSINE) : 0));
        }
        if (bounce == look->bounces)
            return light;

        at += min(hit.distance, to_floor) * ray;
        float4 material = MATERIALS[0];
        if (hit.triangle >= 0) {
            global const float4 *n = normals + 3 * hit.triangle;
            normal = normalize(n[0] + hit.uv.x * (n[1] - n[0]) + hit.uv.y * (n[2] - n[0])).xyz;
            int ball = hit.triangle / patch_size - KNOT_PATCHES;
            material = MATERIALS[ball < 0 ? 1 : 2 + ball % 6];
        } else { // The floor darkens with distance.
            float fade = 1 / (1 + 0.07f * (at.x * at.x + at.z * at.z));
            material.xyz *= fade * fade * fade, hit.normal = normal;
        }
        float3 color = mix(1, material.xyz, look->paint);
        float cosine = -dot(ray, normal), ratio = 1 / 1.5f; // Of the refractive indices.
        if (cosine < 0)                                     // From inside.
            cosine = -cosine, normal = -normal, ratio = 1.5f;

        // Shiny things mirror more at a glancing angle (Schlick's formula).
        float edge = 1 - cosine, bent = 1 - ratio * ratio * (1 - cosine * cosine);
        bool mirrors = dice.z < 0.04f + 0.96f * edge * edge * edge * edge * edge;
        float3 scatter = 0.9999f * in_cone((float3)(0, 0, 1), -1, dice.xy);
        sees_sun = look->caustics || !has_scattered;
        if (material.w == METAL) {
            ray = normalize(ray + cosine * (2 * normal + look->roughness * scatter));
            kept *= color;
        } else if (material.w != MATT && (mirrors || (material.w == GLASS && bent < 0))) {
            ray += 2 * cosine * normal;
        } else if (material.w == GLASS) {
            ray = ratio * ray + (ratio * cosine - sqrt(bent)) * normal;
            kept *= color;
        } else { // A matt bounce would seldom find the sun by luck, so a shadow ray asks for it.
            float3 to_sun = in_cone(look->to_sun, SUN_COSINE, dice.xy);
            float facing = dot(to_sun, normal);
            kept *= color;
            if (facing > 0 && !bvh_blocked(bvh, at + 1e-3f * normal, to_sun, 0, RAY_MISS))
                light += kept * sunlight * facing;
            ray = normalize(normal + scatter);      // As likely as its cosine.
            sees_sun = false, has_scattered = true; // The sun must not count twice.
        }
        at += copysign(1e-4f, dot(ray, hit.normal)) * hit.normal; // Clear of the surface.
    }
}

// Adds a path to one pixel of each block. `sums` holds the light so far, and in w the paths.
kernel void trace(global const Bvh *bvh, global const float4 *normals, int patch_size, Look look,
                  uint pass, int block, int2 size, global float4 *sums, global uchar4 *picture) {
    int x = get_global_id(0) * block + pass % block;
    int y = get_global_id(1) * block + pass / block % block;
    if (x >= size.x || y >= size.y)
        return;
    uint i = y * size.x + x, taken = pass / (block * block);
    Random rng = random_stream(pass, i);
    // The first bounce matters most. Irrational steps spread its dice more evenly than chance does.
    uint3 steps = random_philox(i, 0).xyz + taken * (uint3)(0xC13FA9A9, 0x91E10DA5, 0x9E3779B9);
    float3 dice = convert_float3(steps >> 8) * 0x1p-24f;

    float2 film = 2 * ((float2)(x, y) + random_float2(&rng)) - convert_float2(size);
    film /= min(size.x, size.y) * look.focal;
    float2 lens = look.blur * random_in_circle(&rng); // Only the camera's target is sharp.
    float3 shift = lens.x * look.right + lens.y * look.up;
    float3 aim = look.distance * (look.forward + film.x * look.right - film.y * look.up);
    float3 light = follow(bvh, normals, patch_size, &look, look.position + shift,
                          normalize(aim - shift), dice, &rng);

    float4 sum = sums[i] = (float4)(light, 1) + (taken > 0 ? sums[i] : 0);
    uchar4 color = convert_uchar4_sat((float4)(255.5f * color_tonemap(sum.xyz / sum.w), 255));
    int reach = pass == 0 ? block : 1; // The first pass fills the block, as a preview.
    for (int row = y; row < min(y + reach, size.y); row++)
        for (int column = x; column < min(x + reach, size.x); column++)
            picture[row * size.x + column] = color;
}
