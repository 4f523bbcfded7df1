// Stam's stable fluids in a closed box. Lengths are in cells of the flow. A cell's flow.x crosses
// its left side and its flow.y its top, so what enters and leaves a cell can be told exactly.
#include <kiln/sdf.h>

#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define WIDTH ((int)get_global_size(0))
#define HEIGHT ((int)get_global_size(1))
#define HERE (Y * WIDTH + X)
// A neighbour's value. Beyond a wall it is that of the cell at the wall.
#define NEAR(field, dx, dy)                                                                        \
    field[clamp(Y + dy, 0, HEIGHT - 1) * WIDTH + clamp(X + dx, 0, WIDTH - 1)]

// Defines a function that reads a grid of that type between its cells.
#define SAMPLER(name, type)                                                                        \
    type name(global const type *field, int2 size, float x, float y) {                             \
        x = clamp(x, 0.0f, size.x - 1.001f), y = clamp(y, 0.0f, size.y - 1.001f);                  \
        global const type *corner = field + (int)y * size.x + (int)x;                              \
        float right = x - (int)x, down = y - (int)y;                                               \
        return (corner[0] * (1 - right) + corner[1] * right) * (1 - down) +                        \
               (corner[size.x] * (1 - right) + corner[size.x + 1] * right) * down;                 \
    }
SAMPLER(flow_at, float2)
SAMPLER(dye_at, float4)

// A spoon drags the flow along and leaves ink, all the way that it has come in this step.
kernel void stir(global float2 *flow, global float4 *ink, float2 spoon, float2 push, float3 color,
                 float dt) {
    float away = sdf_segment((float2)(X, Y), spoon - dt * push, spoon, 0) / (HEIGHT / 22.0f + 1);
    float touch = 1 - smoothstep(0.0f, 1.0f, away);
    flow[HERE] += min(1.0f, 40 * dt) * touch * (push - flow[HERE]);
    ink[HERE].xyz += 24 * touch * touch * color;
}

kernel void find_curl(global const float2 *flow, global float *curl) {
    curl[HERE] =
        (NEAR(flow, 1, 0).y - NEAR(flow, -1, 0).y - NEAR(flow, 0, 1).x + NEAR(flow, 0, -1).x) / 2;
}

// Each cell takes the velocity from where its fluid was a step ago. That blurs small eddies away,
// so vorticity confinement spins them up again: it pushes round wherever the curl peaks.
kernel void carry_flow(global const float2 *flow, global const float *curl, global float2 *next,
                       float swirl, float dt) {
    float2 from = (float2)(X, Y) - dt * flow[HERE];
    float2 uphill = (float2)(fabs(NEAR(curl, 1, 0)) - fabs(NEAR(curl, -1, 0)),
                             fabs(NEAR(curl, 0, 1)) - fabs(NEAR(curl, 0, -1)));
    uphill /= sqrt(uphill.x * uphill.x + uphill.y * uphill.y) + 1e-4f;
    float2 velocity = flow_at(flow, (int2)(WIDTH, HEIGHT), from.x, from.y) / (1 + 0.3f * dt) +
                      swirl * dt * curl[HERE] * (float2)(uphill.y, -uphill.x);
    next[HERE] = (float2)(X > 0 ? velocity.x : 0, Y > 0 ? velocity.y : 0);
}

kernel void find_divergence(global const float2 *flow, global float *divergence) {
    float right = X + 1 < WIDTH ? flow[HERE + 1].x : 0;
    float below = Y + 1 < HEIGHT ? flow[HERE + WIDTH].y : 0;
    divergence[HERE] = right - flow[HERE].x + below - flow[HERE].y;
}

// One over-relaxed sweep toward the pressure that cancels the divergence. It updates the squares of
// one colour of a chessboard, which read only those of the other, so it can work in place.
kernel void relax(global float *pressure, global const float *divergence, int color) {
    int width = 2 * WIDTH, x = 2 * X + (Y + color) % 2, i = Y * width + x;
    float around = pressure[i - (x > 0)] + pressure[i + (x + 1 < width)] +
                   pressure[Y > 0 ? i - width : i] + pressure[Y + 1 < HEIGHT ? i + width : i];
    pressure[i] += 1.8f * ((around - divergence[i]) / 4 - pressure[i]);
}

kernel void project(global const float2 *flow, global const float *pressure, global float2 *next) {
    next[HERE] =
        flow[HERE] + (float2)(NEAR(pressure, -1, 0), NEAR(pressure, 0, -1)) - pressure[HERE];
}

// The dye has `fine` cells to each one of the flow.
kernel void carry_dye(global const float2 *flow, global const float4 *ink, global const float4 *dye,
                      global float4 *next, int fine, float fade, float dt) {
    int2 size = (int2)(WIDTH, HEIGHT);
    float2 coarse = ((float2)(X, Y) + 0.5f) / fine - 0.25f;
    float2 from = (float2)(X, Y) - dt * fine * flow_at(flow, size / fine, coarse.x, coarse.y);
    float4 poured = dt * dye_at(ink, size / fine, coarse.x, coarse.y);
    // The trace that is added keeps the dye from fading to subnormal numbers, which are slow.
    next[HERE] = dye_at(dye, size, from.x, from.y) / (1 + fade * dt) + poured + 1e-9f;
}

// Lights the smoke from the upper left, as if its thickness were a height.
kernel void shade(global const float4 *dye, global uchar4 *picture) {
    float4 here = dye[HERE], rise = NEAR(dye, 1, 1) - NEAR(dye, -1, -1);
    float slope = (rise.x + rise.y + rise.z) / (here.x + here.y + here.z + 0.05f) * HEIGHT / 300;
    float4 light = here * (1 + 0.8f * slope / (1 + fabs(slope)));
    // A film-like curve: thin smoke fades into the dark, and thick smoke nears white.
    light = light * (light + 0.04f) / (light * (light + 0.3f) + 0.16f);
    light += (float4)(2e-4f, 2e-4f, 1e-3f, 1);
    picture[HERE] = convert_uchar4(255 * sqrt(min(light, 1.0f)));
}
