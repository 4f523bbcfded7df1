#include "layer/contents.h"

#include <stdlib.h>
#include <sys/param.h>

static const size_t CHUNK_BYTES = 2 << 20;

static bool describe_image(cl_mem image, MemoryFacts *facts) {
    size_t layers = 0;
    bool is_known = QUERY(clGetImageInfo, image, CL_IMAGE_FORMAT, &facts->format) &&
                    QUERY(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, &facts->pixel_size) &&
                    QUERY(clGetImageInfo, image, CL_IMAGE_WIDTH, &facts->shape[0]) &&
                    QUERY(clGetImageInfo, image, CL_IMAGE_HEIGHT, &facts->shape[1]) &&
                    QUERY(clGetImageInfo, image, CL_IMAGE_DEPTH, &facts->shape[2]) &&
                    QUERY(clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE, &layers);
    // Drivers answer 0 or 1 for an axis that the image lacks.
    bool has_rows = facts->type == CL_MEM_OBJECT_IMAGE2D || facts->type == CL_MEM_OBJECT_IMAGE3D ||
                    facts->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    if (!has_rows)
        facts->shape[1] = facts->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? layers : 0;
    if (facts->type != CL_MEM_OBJECT_IMAGE3D)
        facts->shape[2] = facts->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? layers : 0;
    return is_known;
}

bool contents_describe(cl_mem memory, MemoryFacts *facts, Error *error) {
    *facts = (MemoryFacts){0};
    bool is_known = QUERY(clGetMemObjectInfo, memory, CL_MEM_TYPE, &facts->type) &&
                    QUERY(clGetMemObjectInfo, memory, CL_MEM_FLAGS, &facts->flags) &&
                    QUERY(clGetMemObjectInfo, memory, CL_MEM_SIZE, &facts->size) &&
                    QUERY(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR, &facts->host_pointer) &&
                    (facts->type == CL_MEM_OBJECT_BUFFER || describe_image(memory, facts));
    for (cl_mem parent = memory; is_known && parent;) {
        size_t offset = 0;
        facts->root = parent;
        is_known = QUERY(clGetMemObjectInfo, facts->root, CL_MEM_OFFSET, &offset) &&
                   QUERY(clGetMemObjectInfo, facts->root, CL_MEM_ASSOCIATED_MEMOBJECT, &parent);
        facts->offset += offset;
    }
    return is_known || error_set(error, "the driver does not describe it; was it released?");
}

// A buffer is read as one long row of bytes.
typedef struct Reader {
    cl_command_queue queue;
    cl_mem memory;
    cl_mem scratch; // For memory that the host may not read.
    bool is_image;
    size_t unit; // The bytes in one step along the first axis.
    size_t origin[3], region[3];
} Reader;

static size_t region_bytes(const Reader *reader) {
    return reader->unit * reader->region[0] * reader->region[1];
}

static bool start_read(const Reader *reader, void *bytes, cl_event *done, Error *error) {
    cl_command_queue queue = reader->queue;
    size_t size = region_bytes(reader);
    if (!reader->scratch && reader->is_image)
        return NEXT(error, clEnqueueReadImage, queue, reader->memory, CL_FALSE, reader->origin,
                    reader->region, 0, 0, bytes, 0, NULL, done);
    if (!reader->scratch)
        return NEXT(error, clEnqueueReadBuffer, queue, reader->memory, CL_FALSE, reader->origin[0],
                    size, bytes, 0, NULL, done);
    cl_event copied;
    if (reader->is_image
            ? !NEXT(error, clEnqueueCopyImageToBuffer, queue, reader->memory, reader->scratch,
                    reader->origin, reader->region, 0, 0, NULL, &copied)
            : !NEXT(error, clEnqueueCopyBuffer, queue, reader->memory, reader->scratch,
                    reader->origin[0], 0, size, 0, NULL, &copied))
        return false;
    bool is_started = NEXT(error, clEnqueueReadBuffer, queue, reader->scratch, CL_FALSE, 0, size,
                           bytes, 1, &copied, done);
    next.clReleaseEvent(copied);
    return is_started;
}

// Moves on to the next chunk: part of a buffer, or rows of one slice. False after the last.
static bool advance(Reader *reader, const size_t end[3], size_t step) {
    size_t axis = reader->is_image ? 1 : 0;
    reader->origin[axis] += reader->region[axis];
    if (reader->is_image && reader->origin[1] == end[1]) {
        reader->origin[1] = 0;
        reader->origin[2]++;
    }
    reader->region[axis] = MIN(step, end[axis] - reader->origin[axis]);
    return reader->region[axis] > 0 && reader->origin[2] < end[2];
}

// The driver reads one chunk while the one before it is taken.
static bool read_chunks(Reader *reader, const size_t end[3], size_t step, char *const chunks[2],
                        ChunkTaker *take, void *data, Error *error) {
    size_t held = 0;
    for (unsigned turn = 0;; turn ^= 1) {
        cl_event done = NULL;
        if (advance(reader, end, step) && !start_read(reader, chunks[turn], &done, error))
            return false;
        next.clFlush(reader->queue);
        bool goes_on = held == 0 || take(data, chunks[turn ^ 1], held, error);
        if (!done)
            return goes_on;
        goes_on &= NEXT(error, clWaitForEvents, 1, &done);
        next.clReleaseEvent(done);
        if (!goes_on)
            return false;
        held = region_bytes(reader);
    }
}

bool contents_read(cl_command_queue queue, cl_mem memory, size_t offset, size_t size,
                   ChunkTaker *take, void *data, Error *error) {
    MemoryFacts facts;
    cl_context context;
    if (!contents_describe(memory, &facts, error) ||
        !NEXT(error, clGetMemObjectInfo, memory, CL_MEM_CONTEXT, sizeof(cl_context), &context,
              NULL))
        return false;
    Reader reader = {queue, memory, .unit = 1, .origin = {offset}, .region = {0, 1, 1}};
    size_t end[3] = {offset + size, MAX(facts.shape[1], 1), MAX(facts.shape[2], 1)}, step_bytes = 1;
    if (facts.type != CL_MEM_OBJECT_BUFFER) {
        reader = (Reader){queue, memory, NULL, true, facts.pixel_size, {0}, {facts.shape[0], 0, 1}};
        step_bytes = facts.pixel_size * facts.shape[0];
    }
    size_t step = MAX(CHUNK_BYTES / step_bytes, 1), chunk_bytes = step * step_bytes;
    cl_int status = CL_SUCCESS;
    if (facts.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))
        reader.scratch = next.clCreateBuffer(context, 0, chunk_bytes, NULL, &status);
    char *chunks = allocate(2 * chunk_bytes, error);
    bool is_read = chunks && opencl_check(status, "clCreateBuffer", error) &&
                   read_chunks(&reader, end, step, (char *[]){chunks, chunks + chunk_bytes}, take,
                               data, error);
    free(chunks);
    if (reader.scratch)
        next.clReleaseMemObject(reader.scratch);
    return is_read;
}
