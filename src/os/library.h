// A system library that is loaded when it is first needed, so that Kiln starts without it.
#pragma once

#include "os/error.h"

typedef struct LibraryFunction {
    const char *name;
    void *pointer; // To the function pointer that gets it.
} LibraryFunction;

// For a struct of function pointers that have the library's own names and types.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define LIBRARY_MEMBER(name) __typeof__(name) *name;

// `functions` ends with a null name. The library stays loaded, and its symbols stay its own.
bool library_load(const char *file, const LibraryFunction *functions, Error *error);
