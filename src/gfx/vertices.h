// What else is made from a buffer that OpenCL has filled: its bounds, and 3D textures.
#pragma once

#include "gfx/gl.h"

typedef struct Bounds {
    double least[3], greatest[3];
    double radius; // About the middle of the box; negative if no position is finite.
} Bounds;

// Of the first `count` positions, four floats each. It reads them back, so it is not for each
// frame.
bool vertices_measure(GLuint buffer, size_t count, Bounds *bounds, Error *error);

typedef struct Voxels {
    GLuint texture;
    int size[3];
} Voxels;

// RGBA with 8 bits a channel. The content starts undefined.
Voxels *voxels_create(const size_t size[3], Error *error);
void voxels_destroy(Voxels *voxels);
bool voxels_fill(Voxels *voxels, GLuint buffer, Error *error);
