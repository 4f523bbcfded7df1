// Memory that OpenCL fills and OpenGL draws: an RGBA picture, or a buffer of vertices.
#pragma once

#include "compute/memory.h"
#include "gfx/gl.h"

typedef struct Surface Surface;

// One way from OpenCL to OpenGL: share.h, external.h or copy.h. Only `attach` may not be NULL.
typedef struct SurfacePath {
    // Sets `memory`, and for vertices `buffer`. A picture's texture exists already.
    bool (*attach)(Surface *surface, Context *context, const MemoryLayout *layout, Error *error);
    void (*detach)(Surface *surface); // Also after a failed attach. `memory` is released by then.
    bool (*acquire)(Surface *surface, Error *error);
    bool (*release)(Surface *surface, Error *error);
    bool (*deliver)(Surface *surface, Error *error); // Brings the bytes to the texture or buffer.
} SurfacePath;

struct Surface {
    GLuint texture; // Of a picture.
    GLuint buffer;  // The vertices. A picture may have one too, to unpack from.
    size_t width, height;
    Memory *memory; // What a kernel fills.
    size_t used;    // How many of its bytes were painted.
    const SurfacePath *path;
    void *path_state;
    bool is_aliased;     // OpenGL reads the very bytes that kernels write.
    bool is_undelivered; // Published, but not yet drawn.
    GLsync last_use;
};

// A 2D `layout` of four-byte elements gives a picture, and a 1D one vertices. Only a shared picture
// is an image; all else is a buffer.
Surface *surface_create(Context *context, const MemoryLayout *layout, const SurfacePath *path,
                        Error *error);

void surface_destroy(Surface *surface);

// Commands that write the first `used` bytes of `memory` go between these two, on the default queue.
bool surface_acquire(Surface *surface, size_t used, Error *error);
bool surface_release(Surface *surface, Error *error);

// Makes later draws show what was painted. The queue must have finished.
void surface_publish(Surface *surface);

// Call before binding the texture or the buffer. It may change what is bound to GL_TEXTURE_2D and
// GL_COPY_WRITE_BUFFER.
bool surface_begin_draw(Surface *surface, Error *error);

// Call after the draw, so that the next acquire waits for just that.
void surface_note_draw(Surface *surface);

// The `used` bytes, as OpenGL has them.
bool surface_read(Surface *surface, void *bytes, Error *error);

// Drivers misreport what they can share both ways, so a path is trusted only after a picture and
// vertices written through OpenCL have been read back through OpenGL.
bool surface_prove(Context *context, const SurfacePath *path, cl_mem_object_type picture_kind,
                   Error *error);

// For paths: gives the surface a buffer without storage, bound to GL_COPY_WRITE_BUFFER.
void surface_add_buffer(Surface *surface);

// For paths: fills the picture's texture from its buffer.
bool surface_unpack(Surface *surface, Error *error);

static inline size_t surface_capacity(const MemoryLayout *layout) {
    return layout->type->size * layout->shape[0] * layout->shape[1];
}
