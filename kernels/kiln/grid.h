// The particles near a point, from algo.grid, which a kernel takes as `global const Grid *`.
//
//   for (GridSearch near = grid_search3(grid, p); grid_next(&near);)
//       density += mass[near.index] * weight(near.distance_squared);
#ifndef KILN_GRID_H
#define KILN_GRID_H

// Space is cut into cells as wide as the radius, so a point's neighbours lie in the 3 x 3 x 3 cells
// about it. Cells share a ring of buckets, in which a step along x is a step to the next bucket:
// the grid needs no bounds, and three cells in a row are one run of particles.
//
// The fields are private. After them come `count` entries, sorted by bucket, each a position and a
// particle's index; then the first entry of each bucket.
typedef struct KilnGrid {
    float radius, cells_per_unit;
    uint count, finite_count; // Particles at NaN or infinity come last, in no bucket.
    uint last_bucket, step_y, step_z;
    uint rows; // To search: 3 in a plane, 9 in space.
} Grid;

typedef struct KilnGridSearch {
    float3 offset; // From the point to the particle; z is 0 in a plane.
    float distance_squared;
    int index;
    // The rest is private.
    float3 point;
    global const Grid *grid;
    uint bucket, row, at, end;
} GridSearch;

static inline global const uint4 *kiln_grid_entries(global const Grid *grid) {
    return (global const uint4 *)(grid + 1);
}

static inline global const uint *kiln_grid_starts(global const Grid *grid) {
    return (global const uint *)(kiln_grid_entries(grid) + grid->count);
}

static inline uint kiln_grid_cell(float position, float cells_per_unit) {
    float cells = position * cells_per_unit;
    cells = cells > -1e9f ? (cells < 1e9f ? cells : 1e9f) : -1e9f;
    return (uint)((int)cells - (cells < (float)(int)cells));
}

static inline uint kiln_grid_bucket(global const Grid *grid, float3 p) {
    float scale = grid->cells_per_unit;
    return (kiln_grid_cell(p.x, scale) + kiln_grid_cell(p.y, scale) * grid->step_y +
            kiln_grid_cell(p.z, scale) * grid->step_z) &
           grid->last_bucket;
}

static inline GridSearch grid_search3(global const Grid *grid, float3 point) {
    GridSearch search = {(float3)(0), 0, -1, point, grid, kiln_grid_bucket(grid, point), 0, 0, 0};
    return search;
}

static inline GridSearch grid_search2(global const Grid *grid, float2 point) {
    return grid_search3(grid, (float3)(point.x, point.y, 0));
}

static inline void kiln_grid_enter_row(GridSearch *search, uint row) {
    global const Grid *grid = search->grid;
    uint first = search->bucket - 1 + (row % 3 - 1) * grid->step_y + (row / 3 - 1) * grid->step_z;
    uint after = (first + 3) & grid->last_bucket;
    first &= grid->last_bucket;
    search->at = kiln_grid_starts(grid)[first];
    // A row may run over the end of the ring and go on at its start.
    search->end = kiln_grid_starts(grid)[after] + (after < first ? grid->finite_count : 0);
}

// Moves on to the next particle that is closer than the radius, or returns false. A search from a
// particle's own position finds that particle too.
static inline bool grid_next(GridSearch *search) {
    global const Grid *grid = search->grid;
    for (;;) {
        while (search->at >= search->end) {
            if (search->row >= grid->rows)
                return false;
            kiln_grid_enter_row(search, search->row++);
        }
        uint at = search->at++;
        uint4 entry =
            kiln_grid_entries(grid)[at < grid->finite_count ? at : at - grid->finite_count];
        search->offset = as_float4(entry).xyz - search->point;
        float3 squares = search->offset * search->offset;
        search->distance_squared = squares.x + squares.y + squares.z;
        search->index = (int)entry.w;
        if (search->distance_squared < grid->radius * grid->radius)
            return true;
    }
}

static inline float grid_radius(global const Grid *grid) {
    return grid->radius;
}

static inline int grid_count(global const Grid *grid) {
    return (int)grid->count;
}

// The particles in the order of their cells, for ranks from 0 to grid_count - 1. Work-items that
// take them in this order read the same memory as their neighbours do, which is faster.
static inline int grid_particle(global const Grid *grid, int rank) {
    return (int)kiln_grid_entries(grid)[rank].w;
}

#endif
