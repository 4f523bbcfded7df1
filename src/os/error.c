#include "os/error.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->out_of_memory = false;
    return false;
}

static void *check_allocation(void *memory, size_t size, Error *error) {
    if (!memory) {
        error_set(error, "the host has no room for %zu more bytes", size);
        error->out_of_memory = true;
    }
    return memory;
}

void *allocate(size_t size, Error *error) {
    return check_allocation(calloc(1, size ? size : 1), size, error);
}

void *allocate_undefined(size_t size, Error *error) {
    void *memory = check_allocation(malloc(size ? size : 1), size, error);
    if (memory)
        prefer_huge_pages(memory, size);
    return memory;
}

void prefer_huge_pages(void *bytes, size_t size) {
    const size_t huge_page = (size_t)2 << 20;
    size_t lead = -(uintptr_t)bytes % huge_page;
    if (size >= 16 * huge_page) // malloc reuses the pages of smaller blocks.
        madvise((char *)bytes + lead, (size - lead) / huge_page * huge_page, MADV_HUGEPAGE);
}
