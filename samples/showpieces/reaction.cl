// The Gray-Scott model. Each cell holds two amounts: food in x, and in y a catalyst that turns
// food into more of itself. The dish's opposite edges are joined.
#include <kiln/noise.h>
#include <kiln/sdf.h>

// Food everywhere, and catalyst along the contour lines of some noise.
kernel void sow(global float2 *dish) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 p = (float2)(x, y);
    bool is_seed = fabs(noise_simplex2(p / 110) + 0.1f * noise_simplex2(p / 9) - 0.2f) < 0.06f;
    dish[y * get_global_size(0) + x] = is_seed ? (float2)(0.5f, 0.3f) : (float2)(1, 0);
}

// A stroke of the brush. With no catalyst, it wipes the dish clean.
kernel void dab(global float2 *dish, float2 from, float2 to, float radius, float catalyst) {
    int x = get_global_id(0), y = get_global_id(1);
    if (sdf_segment((float2)(x, y), from, to, radius) < 0)
        dish[y * get_global_size(0) + x] = (float2)(1 - catalyst, catalyst);
}

kernel void react(global const float2 *now, global float2 *next, float feed, float kill) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    int left = x > 0 ? x - 1 : width - 1, right = x < width - 1 ? x + 1 : 0;
    int above = y > 0 ? y - 1 : height - 1, below = y < height - 1 ? y + 1 : 0;
    global const float2 *top = now + above * width, *row = now + y * width,
                        *bottom = now + below * width;

    // Both spread towards the average of the neighbours, the food twice as fast.
    float2 here = row[x];
    float2 around = 0.2f * (row[left] + row[right] + top[x] + bottom[x]) +
                    0.05f * (top[left] + top[right] + bottom[left] + bottom[right]);
    float2 spread = (float2)(1, 0.5f) * (around - here);

    float eaten = here.x * here.y * here.y;
    float2 change = (float2)(feed * (1 - here.x) - eaten, eaten - (feed + kill) * here.y);
    float2 after = here + spread + change;
    next[y * width + x] = after > 1e-9f ? after : 0; // CPUs are slow with the tiniest floats.
}

// The catalyst as a landscape: its slopes in x and y, its height in z, and the food in w.
kernel void measure(global const float2 *dish, global float4 *surface) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float across = dish[y * width + min(x + 1, width - 1)].y - dish[y * width + max(x - 1, 0)].y;
    float down = dish[min(y + 1, height - 1) * width + x].y - dish[max(y - 1, 0) * width + x].y;
    surface[y * width + x] = (float4)(across, down, dish[y * width + x].yx);
}

// The picture has `zoom` pixels across each cell, so it blends the four nearest.
kernel void light(global const float4 *surface, global float4 *picture, int zoom, float relief) {
    int x = get_global_id(0), y = get_global_id(1);
    int2 size = (int2)(get_global_size(0), get_global_size(1)), cells = size / zoom;
    float2 at = (float2)(x, y) / zoom;
    int left = at.x, right = min(left + 1, cells.x - 1);
    int top = at.y, bottom = min(top + 1, cells.y - 1);
    global const float4 *upper = surface + top * cells.x, *lower = surface + bottom * cells.x;
    float4 here = mix(mix(upper[left], upper[right], at.x - left),
                      mix(lower[left], lower[right], at.x - left), at.y - top);

    // Water that pales where the food runs low, and coral that changes hue across the dish.
    float3 water =
        mix((float3)(0.02f, 0.36f, 0.44f), (float3)(0.01f, 0.04f, 0.11f), here.w * here.w);
    float along = 0.7f * x / size.x + 0.3f * y / size.y;
    float3 coral = mix((float3)(1, 0.72f, 0.3f), (float3)(0.98f, 0.25f, 0.42f), along);
    float solid = smoothstep(0.13f, 0.2f, here.z);
    float3 color = mix(water, coral, solid);

    // A lamp at the top left. It glints where the surface faces halfway between it and the eye.
    float3 normal = fast_normalize((float3)(-8 * relief * here.xy, 1));
    float matt = fmax(dot(normal, (float3)(-0.5f, -0.6f, 0.62f)), 0.0f);
    float glint = smoothstep(0.95f, 1.01f, dot(normal, (float3)(-0.28f, -0.33f, 0.9f)));
    color = color * ((float3)(0.35f, 0.28f, 0.42f) + 0.85f * matt) + 0.6f * glint * solid;
    picture[y * size.x + x] = (float4)(color, 1);
}
