#include "bind/allocator.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    GRAIN = 16,
    CLASSES = 16,
#ifdef __SANITIZE_ADDRESS__
    MAX_SPARE = 0, // Reuse would hide a use after free.
#else
    MAX_SPARE = 2048,
#endif
};

// Freed blocks of one size, each holding the address of the next.
typedef struct SpareList {
    void *first;
    int count;
} SpareList;

static SpareList spare[CLASSES];

static bool is_small(size_t size) {
    return size <= (size_t)GRAIN * CLASSES;
}

static void *take(size_t size) {
    if (!is_small(size))
        return malloc(size);
    size_t class = (size - 1) / GRAIN;
    void *block = spare[class].first;
    if (!block)
        return malloc((class + 1) * GRAIN);
    spare[class].first = *(void **)block;
    spare[class].count--;
    return block;
}

static void give_back(void *block, size_t size) {
    SpareList *list = is_small(size) ? &spare[(size - 1) / GRAIN] : NULL;
    if (!list || list->count >= MAX_SPARE) {
        free(block);
        return;
    }
    *(void **)block = list->first;
    list->first = block;
    list->count++;
}

void *allocator_resize(void *unused, void *block, size_t old_size, size_t new_size) {
    (void)unused;
    if (!block) // `old_size` then tells the kind of object.
        return new_size ? take(new_size) : NULL;
    if (!is_small(old_size) && !is_small(new_size))
        return realloc(block, new_size);
    void *moved = new_size ? take(new_size) : NULL;
    if (moved)
        memcpy(moved, block, old_size < new_size ? old_size : new_size);
    if (moved || !new_size)
        give_back(block, old_size);
    return moved;
}
