// Why a call failed. Layers below bind/ fill one in and return false or NULL; only bind/ raises.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    EXIT_KERNEL_CRASHED = 3 // Beside EXIT_SUCCESS and EXIT_FAILURE.
};

typedef struct Error {
    bool out_of_memory; // Freeing something and trying again may help.
    char message[400];
} Error;

// Always returns false, so that a failing function can end with `return error_set(...)`.
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Zeroed memory, or NULL with `error` filled in.
void *allocate(size_t size, Error *error);

// The same without the zeros, for memory that is about to be filled.
void *allocate_undefined(size_t size, Error *error);

// Filling fresh memory spends most of its time on page faults. This is only advice.
void prefer_huge_pages(void *bytes, size_t size);
