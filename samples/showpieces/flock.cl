#include <kiln/grid.h>
#include <kiln/noise.h>
#include <kiln/random.h>

typedef struct {
    float3 position, velocity;
} Bird;

#define CRUISE 0.45f

// The height that birds like to keep: a layer that slowly rolls and folds.
float layer(float3 p, float time) {
    return 0.95f + 0.6f * noise_simplex3((float3)(0.55f * p.xz, 0.12f * time));
}

// A sheet of birds, wheeling.
kernel void hatch(global Bird *birds) {
    Random rng = random_stream(0, get_global_id(0));
    float3 p = random_in_sphere(&rng) * (float3)(1.5f, 0.1f, 0.8f);
    p.y += layer(p, 0);
    float3 heading = normalize((float3)(1.5f * p.z + 0.3f, 0, -0.5f * p.x));
    birds[get_global_id(0)] = (Bird){p, CRUISE * heading};
}

// Reynolds's three rules: keep clear of the birds in sight, fly as they do, and make for their
// middle. Taking the birds in the grid's order lets neighbouring work-items read the same memory.
kernel void look(global const Grid *grid, global const Bird *birds, global float3 *urges,
                 float separation, float alignment, float cohesion) {
    int i = grid_particle(grid, get_global_id(0));
    float3 away = 0, heading = 0, middle = 0;
    float radius = grid_radius(grid), seen = 0;
    for (GridSearch near = grid_search3(grid, birds[i].position); grid_next(&near);) {
        float closeness = 1 - near.distance_squared / (radius * radius);
        away -= near.offset * closeness * closeness * rsqrt(near.distance_squared + 1e-8f);
        heading += closeness * birds[near.index].velocity;
        middle += closeness * near.offset;
        seen += closeness; // Never 0 in the end, as a bird sees itself.
    }
    urges[i] = separation * away + alignment * (heading / seen - birds[i].velocity) +
               cohesion * middle / (seen * radius);
}

// Adds the urges that need no neighbours, and moves the bird on.
kernel void fly(global Bird *birds, global const float3 *urges, float3 hawk, float fear, float time,
                float dt) {
    int i = get_global_id(0);
    Bird bird = birds[i];
    Random rng = random_stream(as_uint(time), i);
    float3 home = -bird.position * (float3)(0.5f, 0, 1.3f), escape = bird.position - hawk;

    float3 urge = urges[i] + 1.2f * random_on_sphere(&rng);             // A whim.
    urge += home * min(0.08f + 0.3f * dot(home, home), 2.0f);           // Stay over the roost.
    urge += fear * escape * max(0.0f, 1 - dot(escape, escape) / 0.12f); // Dodge the hawk.
    urge += 2 * (CRUISE * normalize(bird.velocity) - bird.velocity);    // Keep up your speed.
    urge.y += 2 * (layer(bird.position, time) - bird.position.y) - 0.8f * bird.velocity.y;

    bird.velocity += dt * urge;
    bird.position += dt * bird.velocity;
    birds[i] = bird;
}
