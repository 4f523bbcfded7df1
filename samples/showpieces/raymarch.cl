// Ray marching: if the nearest surface is d away, a ray can safely go d further, and ask again.
#include <kiln/color.h>
#include <kiln/ray.h>
#include <kiln/sdf.h>

typedef struct {
    float4 drops[3]; // A centre and a radius.
    float3 sun;
    float melt, softness, occlusion;
} World;

#define BOUND 8.5f // Everything but the floor is this near the origin.

static inline float gold(float3 p, const World *world) {
    float d = sdf_sphere(p - (float3)(0, 1.3f, 0), 0.55f);
    if (d > 3.5f) // From afar, a ball around all the drops will do.
        return d - 1.4f;
    for (int i = 0; i < 3; i++)
        d = sdf_union(d, sdf_sphere(p - world->drops[i].xyz, world->drops[i].w), world->melt);
    return d;
}

static inline float stone(float3 p) {
    float radius = sqrt(p.x * p.x + p.z * p.z);
    float steps = min(sdf_rectangle((float2)(radius, p.y), (float2)(1.7f, 0.12f)),
                      sdf_rectangle((float2)(radius, p.y), (float2)(1.2f, 0.28f)));
    float wall = sdf_rectangle((float2)(radius - 7, p.y), (float2)(0.3f, 3.3f));

    // Mirrors fold the ring into one slice, so that a single arch makes sixteen.
    float2 q = (float2)(max(fabs(p.x), fabs(p.z)), min(fabs(p.x), fabs(p.z)));
    float across = fabs(0.9239f * q.y - 0.3827f * q.x), along = 0.9239f * q.x + 0.3827f * q.y;
    float sideways = 0.9808f * across - 0.1951f * along;
    float arch = sdf_circle((float2)(sideways, max(p.y - 1.8f, 0.0f)), 0.9f);
    return min(steps, max(wall, -arch)) - 0.03f;
}

static inline float scene(float3 p, const World *world) {
    return min(gold(p, world), stone(p));
}

// How far the ray goes. The floor is flat, so it needs no marching.
float march(float3 origin, float3 ray, const World *world) {
    float to_floor = ray_plane(origin, ray, (float3)(0), (float3)(0, 1, 0));
    float end = min(to_floor, length(origin) + BOUND), t = 0;
    for (int i = 0; i < 100 && t < end; i++) {
        float3 p = origin + t * ray;
        float d = scene(p, world);
        if (d < 0.0008f * t)
            return t;
        t += d;
    }
    return to_floor;
}

// From 0 in shadow to 1. Where the ray to the sun only grazes something, half the light arrives.
float sunlight(float3 p, const World *world) {
    float light = 1, end = (3.6f - p.y) / world->sun.y;
    for (float t = 0.03f; t < end && light > -1;) {
        float d = scene(p + t * world->sun, world);
        light = min(light, d / (world->softness * t));
        t += max(d, 0.02f + 0.012f * t);
    }
    return smoothstep(-1.0f, 1.0f, light);
}

// Ambient occlusion. In the open, a step along the normal takes us just that far from everything.
float openness(float3 p, float3 normal, const World *world) {
    float hidden = 0;
    for (float away = 0.12f; away < 1.5f; away *= 3) {
        float3 probe = p + away * normal;
        hidden += 1 - min(scene(probe, world), min(probe.y, away)) / away;
    }
    return clamp(1 - 0.33f * world->occlusion * hidden, 0.0f, 1.0f);
}

float3 sky(float3 ray) {
    float low = 1 / (1 + 9 * max(ray.y, 0.0f));
    return mix((float3)(0.01f, 0.12f, 0.36f), (float3)(0.85f, 0.56f, 0.36f), low * low);
}

// Terracotta on a tiled floor, with the sea beyond.
float3 paint(float3 p) {
    if (p.y > 0.001f)
        return (float3)(0.78f, 0.23f, 0.15f);
    if (dot(p, p) > 8 * 8)
        return (float3)(0.02f, 0.15f, 0.33f);
    bool is_pale = ((int)(p.x + p.z + 99) + (int)(p.x - p.z + 99)) % 2;
    return is_pale ? (float3)(0.8f, 0.68f, 0.54f) : (float3)(0.5f, 0.36f, 0.3f);
}

float3 trace(float3 origin, float3 ray, const World *world) {
    float3 tint = 1, sheen = 0;
    for (int bounce = 0; bounce < 3; bounce++) {
        float t = march(origin, ray, world);
        if (t > 2000) // Nothing but sky.
            break;
        float3 p = origin + t * ray, normal = (float3)(0, 1, 0);
        if (p.y > 0.001f)
            SDF_NORMAL(normal, p, scene(p, world), 0.003f);
        if (gold(p, world) < 0.002f * t + 0.002f) { // A mirror: follow the reflected ray.
            // Not a perfect one, so the sun also leaves a sheen on it.
            sheen +=
                tint * (float3)(0.3f, 0.11f, 0.01f) * max(0.2f + dot(normal, world->sun), 0.0f);
            tint *= (float3)(1, 0.58f, 0.17f);
            origin = p + 0.02f * normal, ray -= 2 * dot(ray, normal) * normal;
            continue;
        }
        float facing = dot(normal, world->sun);
        float direct = facing > 0 ? facing * sunlight(p + 0.02f * normal, world) : 0;
        // Blue light comes from the sky, and warm light back off the floor.
        float3 ambient = (float3)(0.2f, 0.15f, 0.2f) + normal.y * (float3)(-0.1f, 0, 0.1f);
        float3 light =
            direct * (float3)(1.35f, 0.95f, 0.55f) + ambient * openness(p, normal, world);
        return sheen + tint * mix(paint(p) * light, sky(ray), t * t / (t * t + 200000));
    }
    float glare = 0.02f / (1.003f - dot(ray, world->sun));
    return sheen + tint * (sky(ray) + glare * (float3)(2, 1.4f, 0.8f));
}

kernel void draw(global float4 *picture, World world, float3 eye, float3 right, float3 up,
                 float3 forward, float focal, int samples) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float3 sum = 0;
    for (int i = 0; i < samples; i++) {
        // Steps of the golden ratio spread any number of samples evenly over the pixel.
        float across = (i + 0.5f) / samples, down = 0.5f + 0.618f * i - (int)(0.5f + 0.618f * i);
        float u = (2 * (x + across) - width) / height, v = (height - 2 * (y + down)) / height;
        sum += color_tonemap(trace(eye, normalize(u * right + v * up + focal * forward), &world));
    }
    picture[y * width + x] = (float4)(sum / samples, 1);
}
