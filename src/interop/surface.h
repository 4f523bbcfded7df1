// A picture that OpenCL paints and OpenGL draws: an RGBA texture, and memory for a kernel to fill.
#pragma once

#include "compute/memory.h"
#include "gfx/gl.h"

typedef struct Surface {
    GLuint texture;
    Memory *pixels; // The texture itself as an image if shared; otherwise a buffer to copy from.
    bool is_shared;
    GLsync last_draw;
} Surface;

// A `layout` for an image gives a shared surface, which needs a context from share_context_create.
// Its elements take four bytes.
Surface *surface_create(Context *context, const MemoryLayout *layout, Error *error);
void surface_destroy(Surface *surface);

// Commands that touch `pixels` go between these two, on the default queue.
bool surface_acquire(Surface *surface, Error *error);
bool surface_release(Surface *surface, Error *error);

// Makes the texture show `pixels`. The queue must have finished.
bool surface_publish(Surface *surface, Error *error);

// Call after drawing the texture, so that the next acquire waits for just that.
void surface_note_draw(Surface *surface);
