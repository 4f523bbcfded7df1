// What else is made from a buffer that OpenCL has filled: its bounds, a picked vertex, and 3D
// textures.
#pragma once

#include "gfx/gl.h"

typedef struct Bounds {
    double least[3], greatest[3];
    double radius; // About the middle of the box; negative if no position is finite.
} Bounds;

// Of the first `count` positions, four floats each. It reads them back, so it is not for each
// frame.
bool vertices_measure(GLuint buffer, size_t count, Bounds *bounds, Error *error);

typedef struct Pick {
    double view[16]; // Column-major.
    double scale[2]; // From x and y over the depth, to pixels from the middle.
    double pointer[2];
    size_t vertex; // The results.
    double score;  // The lower, the better; infinite if no vertex is near.
} Pick;

// Finds the vertex in front among those under the pointer, or else the nearest.
bool vertices_pick(GLuint buffer, size_t count, Pick *pick, Error *error);

typedef struct Voxels {
    GLuint texture;
    int size[3];
} Voxels;

// RGBA with 8 bits a channel. The content starts undefined.
Voxels *voxels_create(const size_t size[3], Error *error);
void voxels_destroy(Voxels *voxels);
bool voxels_fill(Voxels *voxels, GLuint buffer, Error *error);
