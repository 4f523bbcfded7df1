#include "interop/surface.h"

#include "compute/host_block.h"
#include "gfx/texture.h"

#include <stdlib.h>

static const GLuint64 FENCE_TIMEOUT_NANOSECONDS = 5000000000;

static Memory *share_texture(Context *context, const MemoryLayout *layout, GLuint texture,
                             Error *error) {
    glFinish();
    cl_int status;
    cl_mem handle = clCreateFromGLTexture(context->handle, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0,
                                          texture, &status);
    if (!opencl_check(status, "clCreateFromGLTexture", error))
        return NULL;
    return memory_adopt(context, layout, handle, error);
}

Surface *surface_create(Context *context, const MemoryLayout *layout, Error *error) {
    Surface *surface = allocate(sizeof *surface, error);
    if (!surface)
        return NULL;
    surface->is_shared = layout->kind != CL_MEM_OBJECT_BUFFER;
    surface->texture = texture_create(layout->shape[0], layout->shape[1], error);
    // Pinned, so that a GPU's map is one transfer into memory that is already there.
    if (surface->texture)
        surface->pixels = surface->is_shared
                              ? share_texture(context, layout, surface->texture, error)
                              : memory_create(context, layout, PLACE_PINNED, error);
    if (surface->pixels)
        return surface;
    surface_destroy(surface);
    return NULL;
}

void surface_destroy(Surface *surface) {
    if (surface->pixels) {
        Error ignored;
        if (surface->is_shared) // The texture must outlive the commands that write it.
            context_finish(surface->pixels->context, &ignored);
        memory_release(surface->pixels);
    }
    glDeleteSync(surface->last_draw);
    texture_destroy(surface->texture);
    free(surface);
}

bool surface_acquire(Surface *surface, Error *error) {
    if (!surface->is_shared)
        return true;
    if (surface->last_draw) {
        GLenum outcome = glClientWaitSync(surface->last_draw, GL_SYNC_FLUSH_COMMANDS_BIT,
                                          FENCE_TIMEOUT_NANOSECONDS);
        if (outcome != GL_ALREADY_SIGNALED && outcome != GL_CONDITION_SATISFIED)
            glFinish();
        glDeleteSync(surface->last_draw);
        surface->last_draw = NULL;
    }
    Queue *queue = &surface->pixels->context->default_queue;
    return queue_admit(queue, error) && OPENCL(error, clEnqueueAcquireGLObjects, queue->handle, 1,
                                               &surface->pixels->handle, 0, NULL, NULL);
}

bool surface_release(Surface *surface, Error *error) {
    Queue *queue = &surface->pixels->context->default_queue;
    return !surface->is_shared || OPENCL(error, clEnqueueReleaseGLObjects, queue->handle, 1,
                                         &surface->pixels->handle, 0, NULL, NULL);
}

bool surface_publish(Surface *surface, Error *error) {
    if (surface->is_shared)
        return true;
    HostBlock *block = host_block_map(surface->pixels, CL_MAP_READ, error);
    if (!block)
        return false;
    const size_t *shape = surface->pixels->layout.shape;
    bool uploaded = texture_upload(surface->texture, shape[0], shape[1], block->bytes, error);
    host_block_destroy(block);
    return uploaded;
}

void surface_note_draw(Surface *surface) {
    if (!surface->is_shared)
        return;
    glDeleteSync(surface->last_draw);
    surface->last_draw = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}
