#include "opencl/spare_buffers.h"

#include <string.h>

enum {
    SHARE_WASTED = 8, // A spare may be larger than is needed by this fraction.
};

static SpareBuffer remove_at(SpareBuffers *spares, size_t index) {
    SpareBuffer spare = spares->list[index];
    spares->count--;
    spares->bytes -= spare.size;
    memmove(spares->list + index, spares->list + index + 1, (spares->count - index) * sizeof spare);
    return spare;
}

static void free_oldest(SpareBuffers *spares) {
    OPENCL_CLEANUP(clReleaseMemObject, remove_at(spares, 0).handle);
}

void spare_buffers_add(SpareBuffers *spares, SpareBuffer spare) {
    if (spare.size > spares->room) {
        OPENCL_CLEANUP(clReleaseMemObject, spare.handle);
        return;
    }
    while (spares->count == MAX_SPARE_BUFFERS || spares->bytes + spare.size > spares->room)
        free_oldest(spares);
    spares->list[spares->count++] = spare;
    spares->bytes += spare.size;
}

// The newest that fits, which a cache may still hold. -1 if there is none.
static ptrdiff_t find(const SpareBuffers *spares, size_t size) {
    size_t slack = size > spares->exact_size ? size / SHARE_WASTED : 0;
    const SpareBuffer *list = spares->list;
    ptrdiff_t index = (ptrdiff_t)spares->count - 1;
    while (index >= 0 && (list[index].size < size || list[index].size - size > slack))
        index--;
    return index;
}

bool spare_buffers_have(const SpareBuffers *spares, size_t size) {
    return find(spares, size) >= 0;
}

bool spare_buffers_take(SpareBuffers *spares, size_t size, SpareBuffer *spare) {
    ptrdiff_t index = find(spares, size);
    if (index < 0)
        return false;
    *spare = remove_at(spares, (size_t)index);
    return true;
}

void spare_buffers_free(SpareBuffers *spares) {
    while (spares->count > 0)
        free_oldest(spares);
}
