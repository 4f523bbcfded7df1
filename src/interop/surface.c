#include "interop/surface.h"

#include "compute/transfer.h"
#include "gfx/texture.h"

#include <stdlib.h>
#include <string.h>

static const GLuint64 FENCE_TIMEOUT_NANOSECONDS = 5000000000;

Surface *surface_create(Context *context, const MemoryLayout *layout, const SurfacePath *path,
                        Error *error) {
    Surface *surface = allocate(sizeof *surface, error);
    if (!surface)
        return NULL;
    *surface = (Surface){.width = layout->shape[0], .height = layout->shape[1], .path = path};
    bool is_picture = layout->dimensions == 2;
    if (is_picture) {
        surface->texture = texture_create(surface->width, surface->height, error);
        surface->used = surface_capacity(layout);
    }
    if ((!is_picture || surface->texture) && path->attach(surface, context, layout, error))
        return surface;
    surface_destroy(surface);
    return NULL;
}

void surface_destroy(Surface *surface) {
    if (surface->memory) {
        Error ignored;
        if (surface->is_aliased) // OpenGL's object must outlive the commands that write it.
            context_finish(surface->memory->context, &ignored);
        memory_release(surface->memory);
    }
    if (surface->path->detach)
        surface->path->detach(surface);
    glDeleteSync(surface->last_use);
    glDeleteBuffers(1, &surface->buffer);
    texture_destroy(surface->texture);
    free(surface);
}

static void await_last_use(Surface *surface) {
    if (!surface->last_use)
        return;
    GLenum outcome =
        glClientWaitSync(surface->last_use, GL_SYNC_FLUSH_COMMANDS_BIT, FENCE_TIMEOUT_NANOSECONDS);
    if (outcome != GL_ALREADY_SIGNALED && outcome != GL_CONDITION_SATISFIED)
        glFinish();
    glDeleteSync(surface->last_use);
    surface->last_use = NULL;
}

bool surface_acquire(Surface *surface, size_t used, Error *error) {
    if (used > surface->memory->size)
        return error_set(error, "the surface does not hold %zu bytes", used);
    await_last_use(surface);
    surface->used = surface->texture ? surface->memory->size : used;
    surface->is_undelivered = false;
    return !surface->path->acquire || (queue_admit(&surface->memory->context->default_queue, error) &&
                                       surface->path->acquire(surface, error));
}

bool surface_release(Surface *surface, Error *error) {
    return !surface->path->release || surface->path->release(surface, error);
}

void surface_publish(Surface *surface) {
    surface->is_undelivered = surface->path->deliver && surface->used > 0;
}

bool surface_begin_draw(Surface *surface, Error *error) {
    if (!surface->is_undelivered)
        return true;
    surface->is_undelivered = false;
    return surface->path->deliver(surface, error);
}

static void fence(Surface *surface) {
    glDeleteSync(surface->last_use);
    surface->last_use = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

void surface_note_draw(Surface *surface) {
    bool is_unpacked = surface->texture && surface->buffer;
    if (surface->is_aliased && !is_unpacked)
        fence(surface);
}

bool surface_read(Surface *surface, void *bytes, Error *error) {
    if (!surface_begin_draw(surface, error))
        return false;
    if (surface->texture)
        return texture_download(surface->texture, bytes, error);
    glBindBuffer(GL_COPY_WRITE_BUFFER, surface->buffer);
    glGetBufferSubData(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)surface->used, bytes);
    return gl_check("reading vertices", error);
}

void surface_add_buffer(Surface *surface) {
    glGenBuffers(1, &surface->buffer);
    glBindBuffer(GL_COPY_WRITE_BUFFER, surface->buffer);
}

bool surface_unpack(Surface *surface, Error *error) {
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, surface->buffer);
    bool unpacked = texture_upload(surface->texture, surface->width, surface->height, NULL, error);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    fence(surface);
    return unpacked;
}

static bool prove_layout(Context *context, const SurfacePath *path, const MemoryLayout *layout,
                         Error *error) {
    // All different, so that swapped channels or rows show.
    unsigned char written[16] = {1,   2,   3,   255, 50,  60,  70,  255,
                                 110, 120, 130, 255, 200, 210, 220, 255};
    unsigned char seen[sizeof written] = {0};

    Surface *surface = surface_create(context, layout, path, error);
    if (!surface)
        return false;
    Transfer write = {.kind = TRANSFER_WRITE,
                      .place = {.memory = surface->memory},
                      .size = {layout->shape[0], layout->shape[1], 1},
                      .host = written,
                      .host_size = sizeof written,
                      .blocking = true};
    bool completed =
        surface_acquire(surface, sizeof written, error) &&
        transfer_enqueue(&write, &(Submission){.queue = &context->default_queue}, error) &&
        surface_release(surface, error) && context_finish(context, error);
    surface_publish(surface);
    completed = completed && surface_read(surface, seen, error);
    surface_destroy(surface);
    if (completed && memcmp(written, seen, sizeof written) != 0)
        return error_set(error, "a test %s did not reach OpenGL",
                         layout->dimensions == 2 ? "pixel" : "vertex");
    return completed;
}

bool surface_prove(Context *context, const SurfacePath *path, cl_mem_object_type picture_kind,
                   Error *error) {
    static const Type PIXEL = {.kind = TYPE_NUMERIC, .size = 4, .count = 4, .scalar = SCALAR_UCHAR};
    const MemoryLayout picture = {.kind = picture_kind,
                                  .type = &PIXEL,
                                  .dimensions = 2,
                                  .shape = {2, 2, 1},
                                  .format = {CL_RGBA, CL_UNORM_INT8}};
    const MemoryLayout vertices = {
        .kind = CL_MEM_OBJECT_BUFFER, .type = &PIXEL, .dimensions = 1, .shape = {4, 1, 1}};
    return prove_layout(context, path, &picture, error) &&
           prove_layout(context, path, &vertices, error);
}
