#include "opencl/host_block.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static HostBlock *abandoned;

HostBlock *host_block_allocate(size_t size, Error *error) {
    HostBlock *block = allocate(sizeof *block, error);
    if (!block)
        return NULL;
    block->size = size;
    block->bytes = allocate_undefined(size, error);
    if (block->bytes)
        return block;
    free(block);
    return NULL;
}

HostBlock *host_block_share(const char *path, size_t size, Error *error) {
    HostBlock *block = allocate(sizeof *block, error);
    if (!block)
        return NULL;
    *block = (HostBlock){.bytes = MAP_FAILED, .size = size, .is_file = true};
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    // Without the room, a full disk would be a SIGBUS later.
    int failure = file < 0 ? errno : posix_fallocate(file, 0, (off_t)size);
    if (!failure)
        block->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (block->bytes == MAP_FAILED) {
        error_set(error, "%s", strerror(failure ? failure : errno));
        free(block);
        block = NULL;
    }
    if (file >= 0)
        close(file);
    return block;
}

static void *map_image(const Memory *image, cl_command_queue queue, cl_map_flags flags,
                       Error *error) {
    const size_t *shape = image->layout.shape, origin[3] = {0};
    size_t pitch;
    cl_int status;
    void *bytes = clEnqueueMapImage(queue, image->handle, CL_TRUE, flags, origin, shape, &pitch,
                                    NULL, 0, NULL, NULL, &status);
    if (!opencl_check(status, "clEnqueueMapImage", error))
        return NULL;
    if (pitch * shape[1] == image->size)
        return bytes;
    OPENCL_CLEANUP(clEnqueueUnmapMemObject, queue, image->handle, bytes, 0, NULL, NULL);
    error_set(error, "the driver pads the image's rows");
    return NULL;
}

static void *map_buffer(const Memory *buffer, cl_command_queue queue, cl_map_flags flags,
                        Error *error) {
    cl_int status;
    void *bytes = clEnqueueMapBuffer(queue, buffer->root->handle, CL_TRUE, flags, buffer->offset,
                                     buffer->size, 0, NULL, NULL, &status);
    return opencl_check(status, "clEnqueueMapBuffer", error) ? bytes : NULL;
}

HostBlock *host_block_map(Memory *buffer, cl_map_flags flags, Error *error) {
    if (buffer->size == 0)
        return host_block_allocate(0, error);
    Queue *queue = &buffer->context->default_queue;
    HostBlock *block = queue_admit(queue, error) ? allocate(sizeof *block, error) : NULL;
    if (!block)
        return NULL;
    block->bytes =
        (memory_is_image(buffer) ? map_image : map_buffer)(buffer, queue->handle, flags, error);
    if (!block->bytes) {
        free(block);
        return NULL;
    }
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
        prefer_huge_pages(block->bytes, buffer->size);
    block->size = buffer->size;
    block->mapped = memory_retain(buffer->root);
    block->mapped->mappings++;
    return block;
}

bool host_block_wait(HostBlock *block, Error *error) {
    if (!block->transfer)
        return true;
    bool arrived = OPENCL(error, clWaitForEvents, 1, &block->transfer);
    OPENCL_CLEANUP(clReleaseEvent, block->transfer);
    block->transfer = NULL;
    return arrived;
}

static bool is_in_flight(const HostBlock *block) {
    cl_int state = CL_COMPLETE;
    if (block->transfer)
        OPENCL_CLEANUP(clGetEventInfo, block->transfer, CL_EVENT_COMMAND_EXECUTION_STATUS,
                       sizeof state, &state, NULL);
    return state > CL_COMPLETE;
}

static void free_block(HostBlock *block) {
    Error ignored;
    host_block_wait(block, &ignored);
    Memory *mapped = block->mapped;
    if (mapped) {
        Queue *queue = &mapped->context->default_queue;
        queue_admit(queue, &ignored);
        OPENCL_CLEANUP(clEnqueueUnmapMemObject, queue->handle, mapped->handle, block->bytes, 0,
                       NULL, NULL);
        mapped->mappings--;
        memory_release(mapped);
    } else if (block->is_file) {
        munmap(block->bytes, block->size);
    } else {
        free(block->bytes);
    }
    free(block);
}

void host_block_destroy(HostBlock *block) {
    // Closing a map must give the buffer back at once, even if that means waiting.
    if (!block->mapped && is_in_flight(block)) {
        block->next_abandoned = abandoned;
        abandoned = block;
    } else {
        free_block(block);
    }
}

void host_block_free_abandoned(bool wait) {
    for (HostBlock **link = &abandoned; *link;) {
        HostBlock *block = *link;
        if (wait || !is_in_flight(block)) {
            *link = block->next_abandoned;
            free_block(block);
        } else {
            link = &block->next_abandoned;
        }
    }
}
