// The handles of released buffers, which a context keeps for its next buffers of about their size.
// A new handle costs a GPU's driver more than a small launch, and a CPU a page fault for each page.
#pragma once

#include "opencl/opencl.h"

enum {
    MAX_SPARE_BUFFERS = 64
};

typedef struct SpareBuffer {
    cl_mem handle;
    size_t size;
} SpareBuffer;

typedef struct SpareBuffers {
    SpareBuffer list[MAX_SPARE_BUFFERS]; // The oldest first.
    size_t count, bytes;
    size_t room;       // The most bytes to keep.
    size_t exact_size; // Up to this, a spare must have just the size that is needed.
} SpareBuffers;

// Takes over the handle.
void spare_buffers_add(SpareBuffers *spares, SpareBuffer spare);

bool spare_buffers_have(const SpareBuffers *spares, size_t size);

// False if there is none that fits. Commands of its last user may still be running.
bool spare_buffers_take(SpareBuffers *spares, size_t size, SpareBuffer *spare);

void spare_buffers_free(SpareBuffers *spares);
