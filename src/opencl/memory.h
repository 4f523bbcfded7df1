// Device memory: buffers, views into buffers, and images.
#pragma once

#include "data/types.h"
#include "opencl/context.h"

// What a kernel must call to use an image: read_imagef, read_imagei or read_imageui.
typedef enum PixelClass {
    PIXEL_FLOAT = 1,
    PIXEL_SIGNED = 2,
    PIXEL_UNSIGNED = 4,
} PixelClass;

typedef struct MemoryLayout {
    cl_mem_object_type kind;
    const Type *type; // Of one element or pixel. Must outlive every use of the memory.
    cl_uint dimensions;
    size_t shape[3]; // Unused axes are 1. The layers of an image array are its last axis.
    cl_image_format format;
} MemoryLayout;

typedef struct Memory {
    int references;
    Context *context;
    struct Memory *root; // Owns the allocation; itself, unless this is a view.
    size_t offset, size; // In bytes, within the root.
    MemoryLayout layout;
    cl_mem handle;   // NULL for a view that cannot be a sub-buffer: see memory_is_misaligned.
    size_t capacity; // The size of a root's handle, if that may be reused; otherwise 0.
    cl_mem backing;  // Of an image1d_buffer_t.
    uint64_t serial; // Unlike handles and addresses, never reused.
    void *svm;       // Of a root in shared virtual memory.
    int mappings;    // Of a root: open maps of any part of it.
    struct GuardZone *zone; // Of a root that is larger than its buffer: see guard_zone.h.
} Memory;

typedef enum Placement {
    PLACE_ON_DEVICE,
    PLACE_PINNED, // In host memory that the device can reach by DMA.
    PLACE_SVM,
} Placement;

// The content starts undefined. Only for PLACE_SVM must the caller have checked device support.
// While guards are on, a buffer comes back as a view into a larger root.
Memory *memory_create(Context *context, const MemoryLayout *layout, Placement placement,
                      Error *error);

// Takes over a handle made elsewhere, also on failure.
Memory *memory_adopt(Context *context, const MemoryLayout *layout, cl_mem handle, Error *error);

// The bytes of `buffer` from `offset` on, seen with another layout.
Memory *memory_view(Memory *buffer, size_t offset, const MemoryLayout *layout, Error *error);

Memory *memory_retain(Memory *memory);
void memory_release(Memory *memory);

// Bytes held by all live roots, which a garbage collector cannot see.
size_t memory_total_bytes(void);

PixelClass memory_pixel_class(const Memory *image);

static inline bool memory_is_image(const Memory *memory) {
    return memory->layout.kind != CL_MEM_OBJECT_BUFFER;
}

// A kernel cannot be pointed at such a view; the launch binds an aligned copy instead.
static inline bool memory_is_misaligned(const Memory *memory) {
    return !memory->handle && !memory->root->svm;
}

static inline bool memory_overlaps(const Memory *a, const Memory *b) {
    return a->root == b->root && a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

// Unique numbers for anything that can be bound to a kernel parameter. Never 0.
uint64_t next_serial(void);
