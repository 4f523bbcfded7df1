#include "gfx/vertices.h"

#include "gfx/buffer.h"

#include <math.h>
#include <stdlib.h>

static bool is_finite(const float *position) {
    return isfinite(position[0]) && isfinite(position[1]) && isfinite(position[2]);
}

static void enclose(const float *positions, size_t count, Bounds *bounds) {
    for (const float *at = positions; at < positions + 4 * count; at += 4)
        for (int axis = 0; axis < 3 && is_finite(at); axis++) {
            bounds->least[axis] = at[axis] < bounds->least[axis] ? at[axis] : bounds->least[axis];
            bounds->greatest[axis] =
                at[axis] > bounds->greatest[axis] ? at[axis] : bounds->greatest[axis];
        }
    double farthest = -1;
    for (const float *at = positions; at < positions + 4 * count; at += 4) {
        double squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            double offset = at[axis] - (bounds->least[axis] + bounds->greatest[axis]) / 2;
            squared += offset * offset;
        }
        farthest = is_finite(at) && squared > farthest ? squared : farthest;
    }
    bounds->radius = farthest < 0 ? -1 : sqrt(farthest);
}

static float *read_positions(GLuint buffer, size_t count, Error *error) {
    size_t size = count * 4 * sizeof(float);
    float *positions = allocate(size + 1, error);
    if (positions)
        gl_buffer_read(buffer, size, positions);
    return positions;
}

bool vertices_measure(GLuint buffer, size_t count, Bounds *bounds, Error *error) {
    *bounds = (Bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, -1};
    float *positions = read_positions(buffer, count, error);
    if (!positions)
        return false;
    enclose(positions, count, bounds);
    free(positions);
    return gl_check("measuring the scene", error);
}

static double score_vertex(const float *position, const Pick *pick) {
    static const double UNDER = 3, NEAR = 24; // Pixels.
    double seen[3];
    for (int row = 0; row < 3; row++)
        seen[row] = pick->view[row] * position[0] + pick->view[4 + row] * position[1] +
                    pick->view[8 + row] * position[2] + pick->view[12 + row];
    double depth = -seen[2];
    double distance = hypot(seen[0] / depth * pick->scale[0] - pick->pointer[0],
                            seen[1] / depth * pick->scale[1] - pick->pointer[1]);
    if (!(depth > 0 && distance <= NEAR))
        return INFINITY;
    return distance <= UNDER ? -1 / depth + distance * 1e-12 : distance;
}

bool vertices_pick(GLuint buffer, size_t count, Pick *pick, Error *error) {
    float *positions = read_positions(buffer, count, error);
    if (!positions)
        return false;
    pick->score = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double score = score_vertex(positions + 4 * i, pick);
        pick->vertex = score < pick->score ? i : pick->vertex;
        pick->score = fmin(score, pick->score);
    }
    free(positions);
    return gl_check("picking a point", error);
}

Voxels *voxels_create(const size_t size[3], Error *error) {
    GLint limit = 0;
    glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &limit);
    if (size[0] > (size_t)limit || size[1] > (size_t)limit || size[2] > (size_t)limit) {
        error_set(error, "the volume is %zu x %zu x %zu, but OpenGL here takes at most %d a side",
                  size[0], size[1], size[2], limit);
        return NULL;
    }
    Voxels *voxels = allocate(sizeof *voxels, error);
    if (!voxels)
        return NULL;
    *voxels = (Voxels){.size = {(int)size[0], (int)size[1], (int)size[2]}};
    glGenTextures(1, &voxels->texture);
    glBindTexture(GL_TEXTURE_3D, voxels->texture);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, voxels->size[0], voxels->size[1], voxels->size[2], 0,
                 GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    if (gl_check("making a 3D texture", error))
        return voxels;
    voxels_destroy(voxels);
    return NULL;
}

void voxels_destroy(Voxels *voxels) {
    glDeleteTextures(1, &voxels->texture);
    free(voxels);
}

bool voxels_fill(Voxels *voxels, GLuint buffer, Error *error) {
    glBindTexture(GL_TEXTURE_3D, voxels->texture);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    glTexSubImage3D(GL_TEXTURE_3D, 0, 0, 0, 0, voxels->size[0], voxels->size[1], voxels->size[2],
                    GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    return gl_check("filling a 3D texture", error);
}
