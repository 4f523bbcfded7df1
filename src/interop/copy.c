#include "interop/copy.h"

#include "gfx/buffer.h"
#include "interop/self_test.h"

#include <stdlib.h>
#include <sys/param.h>

// A GPU's bytes come in pieces, so that one is uploaded while the next crosses the bus.
enum {
    MAX_PIECES = 4,
    LEAST_PIECE_BYTES = 4 << 20
};

typedef struct Copy {
    bool is_direct;         // Kernels write `pinned` itself.
    cl_command_queue queue; // Otherwise its own, so that transfers run beside later kernels.
    GLuint gl_buffer;       // The buffer whose mapping `pinned` is, if any.
    cl_mem pinned;
    unsigned char *bytes; // `pinned`, while it is mapped.
    cl_event arrivals[MAX_PIECES];
    size_t piece_count, piece_size;
} Copy;

static const SurfacePath LENT_PATH;

static uint64_t total_bytes;

uint64_t copy_total_bytes(void) {
    return total_bytes;
}

static bool map(Copy *copy, cl_bool blocks, cl_map_flags flags, size_t size, Error *error) {
    cl_int status;
    copy->bytes = clEnqueueMapBuffer(copy->queue, copy->pinned, blocks, flags, 0, size, 0, NULL,
                                     NULL, &status);
    return opencl_check(status, "clEnqueueMapBuffer", error);
}

static void unmap(Copy *copy) {
    if (copy->bytes)
        OPENCL_CLEANUP(clEnqueueUnmapMemObject, copy->queue, copy->pinned, copy->bytes, 0, NULL,
                       NULL);
    copy->bytes = NULL;
}

static bool has_unified_memory(const Context *context) {
    cl_bool is_unified = CL_FALSE;
    clGetDeviceInfo(context->device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified, &is_unified,
                    NULL);
    return is_unified;
}

static void *use_gl_memory(Copy *copy, size_t size, Error *error) {
    // Asking to read gets memory that the CPU caches.
    static const GLbitfield ACCESS =
        GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    copy->gl_buffer = gl_buffer_create();
    glBufferStorage(GL_COPY_WRITE_BUFFER, (GLsizeiptr)size, NULL, ACCESS | GL_CLIENT_STORAGE_BIT);
    void *bytes = glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)size, ACCESS);
    return gl_check("mapping a buffer", error) ? bytes : NULL;
}

static bool pin(Surface *surface, Context *context, size_t size, Error *error) {
    Copy *copy = surface->path_state;
    void *lent = surface->path == &LENT_PATH ? use_gl_memory(copy, size, error) : NULL;
    if (copy->gl_buffer && !lent)
        return false;
    cl_int status;
    copy->pinned = clCreateBuffer(
        context->handle, lent ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR, size, lent, &status);
    return opencl_check(status, "clCreateBuffer", error);
}

static bool add_vertex_buffer(Surface *surface, size_t size, Error *error) {
    Copy *copy = surface->path_state;
    surface->is_aliased = copy->is_direct && copy->gl_buffer;
    surface->buffer = surface->is_aliased ? copy->gl_buffer : gl_buffer_create();
    if (!surface->is_aliased)
        glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)size, NULL,
                     copy->gl_buffer ? GL_DYNAMIC_COPY : GL_STREAM_DRAW);
    return gl_check("making a vertex buffer", error);
}

static bool attach(Surface *surface, Context *context, const MemoryLayout *layout, Error *error) {
    size_t size = surface_capacity(layout);
    Copy *copy = surface->path_state = allocate(sizeof *copy, error);
    if (!copy)
        return false;
    copy->is_direct = has_unified_memory(context);
    if (!pin(surface, context, size, error) ||
        (!surface->texture && !add_vertex_buffer(surface, size, error)))
        return false;
    if (copy->is_direct) {
        copy->queue = context->default_queue.handle;
        if (OPENCL(error, clRetainMemObject, copy->pinned))
            surface->memory = memory_adopt(context, layout, copy->pinned, error);
        return surface->memory;
    }
    cl_int status;
    copy->queue = clCreateCommandQueue(context->handle, context->device, 0, &status);
    if (opencl_check(status, "clCreateCommandQueue", error) &&
        map(copy, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, size, error))
        surface->memory = memory_create(context, layout, PLACE_ON_DEVICE, error);
    return surface->memory;
}

static void forget_pieces(Copy *copy) {
    while (copy->piece_count > 0)
        OPENCL_CLEANUP(clReleaseEvent, copy->arrivals[--copy->piece_count]);
}

static void detach(Surface *surface) {
    Copy *copy = surface->path_state;
    if (!copy)
        return;
    forget_pieces(copy);
    unmap(copy);
    // OpenGL's memory must outlive the commands that use it, and the device's may be reused.
    if (copy->queue && (copy->gl_buffer || !copy->is_direct))
        opencl_warn(queue_drain(copy->queue), "clFinish");
    if (copy->queue && !copy->is_direct)
        OPENCL_CLEANUP(clReleaseCommandQueue, copy->queue);
    if (copy->pinned)
        OPENCL_CLEANUP(clReleaseMemObject, copy->pinned);
    if (copy->gl_buffer != surface->buffer)
        glDeleteBuffers(1, &copy->gl_buffer);
    free(copy);
}

static bool acquire(Surface *surface, Error *error) {
    Copy *copy = surface->path_state;
    if (copy->is_direct)
        unmap(copy);
    // The last painting may never have been drawn, and so may still be on its way.
    bool is_ordered =
        copy->piece_count == 0 ||
        OPENCL(error, clEnqueueBarrierWithWaitList, surface->memory->context->default_queue.handle,
               1, &copy->arrivals[copy->piece_count - 1], NULL);
    forget_pieces(copy);
    return is_ordered;
}

static bool read_pieces(Surface *surface, cl_event painted, Error *error) {
    Copy *copy = surface->path_state;
    size_t row = surface->texture ? surface->width * 4 : 1;
    size_t pieces = MIN(surface->used / LEAST_PIECE_BYTES + 1, MAX_PIECES);
    copy->piece_size = (surface->used / row + pieces - 1) / pieces * row;
    for (size_t offset = 0; offset < surface->used; offset += copy->piece_size) {
        if (!OPENCL(error, clEnqueueReadBuffer, copy->queue, surface->memory->handle, CL_FALSE,
                    offset, MIN(copy->piece_size, surface->used - offset), copy->bytes + offset, 1,
                    &painted, &copy->arrivals[copy->piece_count]))
            return false;
        copy->piece_count++;
    }
    return OPENCL(error, clFlush, copy->queue);
}

static bool release(Surface *surface, Error *error) {
    Copy *copy = surface->path_state;
    if (surface->used == 0)
        return true;
    if (copy->is_direct) {
        copy->piece_size = surface->used;
        return map(copy, CL_FALSE, CL_MAP_READ, surface->used, error);
    }
    cl_command_queue kernels = surface->memory->context->default_queue.handle;
    cl_event painted;
    if (!OPENCL(error, clEnqueueMarkerWithWaitList, kernels, 0, NULL, &painted))
        return false;
    bool is_under_way = OPENCL(error, clFlush, kernels) && read_pieces(surface, painted, error);
    OPENCL_CLEANUP(clReleaseEvent, painted);
    return is_under_way;
}

static void upload(const Surface *surface, size_t offset, size_t size) {
    const Copy *copy = surface->path_state;
    if (surface->texture) {
        size_t row = surface->width * 4;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
        const void *source = copy->gl_buffer ? (const void *)offset : copy->bytes + offset;
        glBindTexture(GL_TEXTURE_2D, surface->texture);
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, copy->gl_buffer);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, (GLint)(offset / row), (GLsizei)surface->width,
                        (GLsizei)(size / row), GL_RGBA, GL_UNSIGNED_BYTE, source);
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    } else if (!copy->gl_buffer) {
        glBindBuffer(GL_COPY_WRITE_BUFFER, surface->buffer);
        glBufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)offset, (GLsizeiptr)size,
                        copy->bytes + offset);
    } else if (copy->gl_buffer != surface->buffer) {
        gl_buffer_copy(copy->gl_buffer, surface->buffer, offset, size);
    }
    total_bytes += size;
}

static bool deliver(Surface *surface, Error *error) {
    Copy *copy = surface->path_state;
    if (!copy->bytes || copy->piece_size == 0) // Never painted.
        return true;
    for (size_t piece = 0, offset = 0; offset < surface->used;
         piece++, offset += copy->piece_size) {
        if (piece < copy->piece_count && !OPENCL(error, clWaitForEvents, 1, &copy->arrivals[piece]))
            return false;
        upload(surface, offset, MIN(copy->piece_size, surface->used - offset));
        if (piece + 1 < copy->piece_count)
            glFlush();
    }
    forget_pieces(copy);
    if (copy->gl_buffer)
        surface_fence(surface);
    return gl_check("uploading to OpenGL", error);
}

static const SurfacePath PLAIN_PATH = {attach, detach, acquire, release, deliver, NULL, NULL};
static const SurfacePath LENT_PATH = {attach, detach, acquire, release, deliver, NULL, NULL};

// Not every driver can pin another's memory. Each device is tested once.
static bool can_use_gl_memory(Context *context) {
    static struct {
        cl_device_id device;
        bool can;
    } known[MAX_DEVICES];
    size_t i = 0;
    while (i + 1 < MAX_DEVICES && known[i].device && known[i].device != context->device)
        i++;
    Error ignored;
    if (known[i].device != context->device) {
        known[i].device = context->device;
        known[i].can = epoxy_has_gl_extension("GL_ARB_buffer_storage") &&
                       self_test_transfer(context, &LENT_PATH, &ignored);
    }
    return known[i].can;
}

Surface *copy_surface_create(Context *context, const MemoryLayout *layout, Error *error) {
    // A texture must be filled by one copy anyway, and a CPU's needs no other.
    bool gains = layout->dimensions == 1 || !has_unified_memory(context);
    Surface *surface = gains && can_use_gl_memory(context)
                           ? surface_create(context, layout, &LENT_PATH, error)
                           : NULL;
    return surface ? surface : surface_create(context, layout, &PLAIN_PATH, error);
}
