#include <kiln/random.h>

typedef struct {
    float3 position, velocity;
    float mass;
    float age;      // From 0 at birth to 1.
    float crowding; // How much mass is near.
} Body;

#define MAX_TILE 64      // The size of the largest group.
#define SOFTENING 0.012f // Added to squared distances, so that no close pass flings a star out.
#define DISC_SCALE 0.42f // The disc thins by a factor of e over this distance.

// A halo of unseen matter holds the disc together. Far out, it makes all orbits equally fast.
float3 halo_pull(float3 position) {
    return -0.5f * position / (dot(position, position) + 0.04f);
}

// A star on a nearly circular orbit. With `arms` above 0 it is more likely born along a spiral,
// which has turned by `turn`. Stars come in opposite pairs, which keeps the disc balanced.
Body newborn(uint seed, int i, float mass, float disc_mass, float arms, float turn) {
    Random rng = random_stream(seed, i / 2);
    float2 dice = 0.1f + 0.9f * random_float2(&rng);
    float radius = 0.01f - DISC_SCALE * log(dice.x * dice.y);
    float angle = 2 * M_PI_F * random_float(&rng);
    angle += M_PI_F * (i % 2) + turn - arms / 2 * sin(2 * angle) - 2.8f * log(radius + 0.2f);

    float3 outward = (float3)(cos(angle), 0, sin(angle)), position = radius * outward;
    float disc_pull = 1.15f * disc_mass * radius * pown(rsqrt(radius * radius + 0.3f), 3);
    float speed = sqrt(radius * (length(halo_pull(position)) + disc_pull));
    float3 stray = random_normal3(&rng), forward = (float3)(-outward.z, 0, outward.x);
    position.y = stray.y * (0.012f + 0.05f * exp(-12 * radius * radius)); // A bulge in the middle.
    float3 velocity = (speed + 0.02f * stray.x) * forward + 0.03f * stray.z * outward;
    return (Body){position, velocity, mass, 0, 0};
}

kernel void scatter(global Body *stars, int heavy, float disc_mass) {
    int i = get_global_id(0);
    stars[i] = newborn(0, i, i < heavy ? disc_mass / heavy : 0, disc_mass, 0.8f, 0);
    stars[i].age = i / 2 % 61 / 61.0f;
}

// Close passes make a disc ever more restless, which washes its arms out. New stars calm it again.
kernel void renew(global Body *stars, float ageing, uint seed, float disc_mass, float arms,
                  float turn) {
    int i = get_global_id(0);
    stars[i].age += ageing;
    if (stars[i].age > 1)
        stars[i] = newborn(seed, i, stars[i].mass, disc_mass, arms, turn);
}

float total(float8 lanes) {
    return dot(lanes.lo + lanes.hi, (float4)(1));
}

// Every star feels the first `heavy` ones. Its group passes them through local memory, a tile at a
// time, and it takes them in eights: on a CPU that fills the vector registers.
kernel void advance(global const Body *now, global Body *next, int heavy, float dt) {
    local float x[MAX_TILE], y[MAX_TILE], z[MAX_TILE], mass[MAX_TILE];
    int lane = get_local_id(0), tile = get_local_size(0);
    Body star = now[get_global_id(0)];
    float8 pull_x = 0, pull_y = 0, pull_z = 0, crowding = 0;
    for (int first = 0; first < heavy; first += tile) {
        Body other = now[first + lane];
        x[lane] = other.position.x, y[lane] = other.position.y, z[lane] = other.position.z;
        mass[lane] = other.mass;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < tile / 8; i++) {
            float8 dx = vload8(i, x) - star.position.x;
            float8 dy = vload8(i, y) - star.position.y;
            float8 dz = vload8(i, z) - star.position.z;
            float8 nearness = native_rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
            float8 strength = vload8(i, mass) * nearness * nearness * nearness;
            pull_x += strength * dx, pull_y += strength * dy, pull_z += strength * dz;
            crowding += strength;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float3 pull = (float3)(total(pull_x), total(pull_y), total(pull_z));
    star.velocity += (pull + halo_pull(star.position)) * dt;
    star.position += star.velocity * dt;
    star.crowding = total(crowding);
    next[get_global_id(0)] = star;
}

// A colour and a brightness: gold in the core, and blue or pink where young stars crowd together.
kernel void shine(global const Body *stars, global float4 *light, float disc_mass) {
    int i = get_global_id(0);
    Body star = stars[i];
    float radius = length(star.position), youth = (1 - star.age) * (1 - star.age);
    float usual_crowding = disc_mass * (1.5f + 42 * native_exp(-radius / DISC_SCALE));
    float arm = smoothstep(0.7f, 1.6f, star.crowding / usual_crowding) * (0.35f + 0.65f * youth);
    float core = 1 / (1 + 16 * radius * radius * radius);
    // The first stars are also drawn as wide haze, where pink would be a blot.
    float3 young = i > 1024 && i % 7 == 0 ? (float3)(1.9f, 0.2f, 0.5f) : (float3)(0.22f, 0.72f, 1);
    float3 color = mix((float3)(0.3f, 0.38f, 0.8f), young, arm);
    float fade = min(1.0f, 20 * star.age * (1 - star.age));
    light[i] = (float4)(mix(color, (float3)(1, 0.62f, 0.3f), core),
                        fade * mix(0.33f + 0.7f * arm, 0.36f, core));
}
