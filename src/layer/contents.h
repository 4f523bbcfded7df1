// Reads the application's buffers and images, a few megabytes at a time.
#pragma once

#include "layer/next.h"

typedef struct MemoryFacts {
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    void *host_pointer;
    cl_mem root;   // The buffer that has its bytes, or itself,
    size_t offset; // and where they start there.
    cl_image_format format;
    size_t pixel_size, shape[3]; // An array's layers follow its other axes, and then come zeros.
} MemoryFacts;

bool contents_describe(cl_mem memory, MemoryFacts *facts, Error *error);

// Returns false to stop.
typedef bool ChunkTaker(void *data, const void *bytes, size_t size, Error *error);

// Of a buffer it reads that span, and of an image every pixel. False if it fails or is stopped.
bool contents_read(cl_command_queue queue, cl_mem memory, size_t offset, size_t size,
                   ChunkTaker *take, void *data, Error *error);
