// Bytes on the host that the device copies to and from: plain memory, a mapped buffer or a file.
#pragma once

#include "opencl/memory.h"

typedef struct HostBlock {
    unsigned char *bytes;
    size_t size;
    Memory *mapped; // The buffer that `bytes` maps, or NULL.
    bool is_file;
    cl_event transfer; // The last non-blocking transfer that used `bytes`, or NULL.
    struct HostBlock *next_abandoned;
} HostBlock;

// The content starts undefined.
HostBlock *host_block_allocate(size_t size, Error *error);

// The start of a file, which other processes may map too. It is made, or grown to `size`, if need
// be.
HostBlock *host_block_share(const char *path, size_t size, Error *error);

// Blocks until earlier commands are done. The buffer stays mapped until the block is destroyed.
// It may also be a 2D image, which fails unless its rows are tightly packed.
HostBlock *host_block_map(Memory *buffer, cl_map_flags flags, Error *error);

// Waits for the last transfer. Call before touching `bytes` or starting another transfer.
bool host_block_wait(HostBlock *block, Error *error);

// Never frees memory under a transfer: such a block is freed by a later host_block_free_abandoned.
void host_block_destroy(HostBlock *block);

// Frees abandoned blocks whose transfers are over; with `wait`, all of them.
void host_block_free_abandoned(bool wait);
