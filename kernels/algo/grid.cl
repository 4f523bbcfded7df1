// Builds the grid that <kiln/grid.h> searches: find each particle's bucket, sort by bucket, and
// note where each bucket starts. The sort is stable, so neighbours come in the same order in every
// run, and sums over them round alike.
#include <kiln/grid.h>

// `layout` is in floats: from one particle to the next, to its position, and the position's lanes.
static float3 position_of(global const float *particles, uint3 layout, uint index) {
    global const float *p = particles + (size_t)index * layout.x + layout.y;
    return (float3)(p[0], p[1], layout.z > 2 ? p[2] : 0);
}

kernel void describe(global Grid *grid, float radius, uint count, uint buckets, uint2 steps,
                     uint rows) {
    // Cells are a little wide, so that rounding cannot put neighbours two cells apart.
    Grid header = {radius, 0.999f / radius, count, 0, buckets - 1, steps.x, steps.y, rows};
    *grid = header;
}

kernel void classify(global const Grid *grid, global const float *particles, uint3 layout,
                     global uint *buckets, global uint *order) {
    uint i = get_global_id(0);
    if (i >= grid->count)
        return;
    float3 p = position_of(particles, layout, i);
    buckets[i] = all(isfinite(p)) ? kiln_grid_bucket(grid, p) : grid->last_bucket + 1;
    order[i] = i;
}

// Work-item i copies the particle of rank i, and finds the start of bucket i by bisection.
kernel void arrange(global Grid *grid, global const float *particles, uint3 layout,
                    global const uint *buckets, global const uint *order) {
    uint i = get_global_id(0), count = grid->count;
    global uint4 *entries = (global uint4 *)(grid + 1);
    if (i < count)
        entries[i] = as_uint4((float4)(position_of(particles, layout, order[i]), 0)) |
                     (uint4)(0, 0, 0, order[i]);
    if (i > grid->last_bucket + 1)
        return;
    uint low = 0, high = count;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (buckets[middle] < i)
            low = middle + 1;
        else
            high = middle;
    }
    if (i <= grid->last_bucket)
        ((global uint *)(entries + count))[i] = low;
    else
        grid->finite_count = low;
}
