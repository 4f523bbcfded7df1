#include "interop/copy.h"

#include <stdlib.h>

// A GPU's bytes come in pieces, so that one is uploaded while the next crosses the bus.
enum {
    MAX_PIECES = 8,
    LEAST_PIECE_BYTES = 2 << 20
};

typedef struct Copy {
    Context *context;
    cl_command_queue queue; // Its own for a GPU, so that transfers run beside later kernels.
    bool is_direct;         // Kernels write the pinned memory itself.
    cl_mem pinned;
    unsigned char *bytes; // `pinned`, while it is mapped.
    cl_event arrivals[MAX_PIECES];
    size_t piece_count, piece_size;
} Copy;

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

static bool add_staging(Copy *copy, size_t size, Error *error) {
    cl_int status;
    copy->queue = clCreateCommandQueue(copy->context->handle, copy->context->device, 0, &status);
    if (!opencl_check(status, "clCreateCommandQueue", error))
        return false;
    copy->pinned = clCreateBuffer(copy->context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
    return opencl_check(status, "clCreateBuffer", error) &&
           map(copy, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, size, error);
}

static bool attach(Surface *surface, Context *context, const MemoryLayout *layout, Error *error) {
    Copy *copy = surface->path_state = allocate(sizeof *copy, error);
    if (!copy)
        return false;
    copy->context = context_retain(context);
    cl_bool is_unified = CL_FALSE;
    clGetDeviceInfo(context->device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified, &is_unified,
                    NULL);
    copy->is_direct = is_unified;
    surface->memory =
        memory_create(context, layout, copy->is_direct ? PLACE_PINNED : PLACE_ON_DEVICE, error);
    if (!surface->memory)
        return false;
    if (!surface->texture) {
        surface_add_buffer(surface);
        glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)surface->memory->size, NULL, GL_STREAM_DRAW);
        if (!gl_check("making a vertex buffer", error))
            return false;
    }
    if (!copy->is_direct)
        return add_staging(copy, surface->memory->size, error);
    copy->queue = context->default_queue.handle;
    copy->pinned = surface->memory->handle;
    return OPENCL(error, clRetainMemObject, copy->pinned);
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
    if (copy->queue && !copy->is_direct) {
        opencl_warn(queue_drain(copy->queue), "clFinish");
        OPENCL_CLEANUP(clReleaseCommandQueue, copy->queue);
    }
    if (copy->pinned)
        OPENCL_CLEANUP(clReleaseMemObject, copy->pinned);
    context_release(copy->context);
    free(copy);
}

static bool acquire(Surface *surface, Error *error) {
    Copy *copy = surface->path_state;
    if (copy->is_direct)
        unmap(copy);
    // The last painting may never have been drawn, and so may still be on its way.
    bool is_ordered = copy->piece_count == 0 ||
                      OPENCL(error, clEnqueueBarrierWithWaitList, copy->context->default_queue.handle,
                             1, &copy->arrivals[copy->piece_count - 1], NULL);
    forget_pieces(copy);
    return is_ordered;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool read_pieces(Surface *surface, cl_event painted, Error *error) {
    Copy *copy = surface->path_state;
    size_t row = surface->texture ? surface->width * 4 : 1;
    size_t pieces = smaller(surface->used / LEAST_PIECE_BYTES + 1, MAX_PIECES);
    copy->piece_size = (surface->used / row + pieces - 1) / pieces * row;
    for (size_t offset = 0; offset < surface->used; offset += copy->piece_size) {
        if (!OPENCL(error, clEnqueueReadBuffer, copy->queue, surface->memory->handle, CL_FALSE,
                    offset, smaller(copy->piece_size, surface->used - offset), copy->bytes + offset,
                    1, &painted, &copy->arrivals[copy->piece_count]))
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
    cl_command_queue kernels = copy->context->default_queue.handle;
    cl_event painted;
    if (!OPENCL(error, clEnqueueMarkerWithWaitList, kernels, 0, NULL, &painted))
        return false;
    bool is_under_way = OPENCL(error, clFlush, kernels) && read_pieces(surface, painted, error);
    OPENCL_CLEANUP(clReleaseEvent, painted);
    return is_under_way;
}

static void upload(const Surface *surface, size_t offset, size_t size, const void *bytes) {
    if (surface->texture) {
        size_t row = surface->width * 4;
        glBindTexture(GL_TEXTURE_2D, surface->texture);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, (GLint)(offset / row), (GLsizei)surface->width,
                        (GLsizei)(size / row), GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    } else {
        glBindBuffer(GL_COPY_WRITE_BUFFER, surface->buffer);
        glBufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)offset, (GLsizeiptr)size, bytes);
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
        upload(surface, offset, smaller(copy->piece_size, surface->used - offset),
               copy->bytes + offset);
    }
    forget_pieces(copy);
    return gl_check("uploading to OpenGL", error);
}

const SurfacePath COPY_PATH = {
    .attach = attach, .detach = detach, .acquire = acquire, .release = release, .deliver = deliver};
