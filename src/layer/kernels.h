// The application's kernels, with the arguments that it has set, since no driver gives those back.
#pragma once

#include "layer/programs.h"

typedef enum ArgumentKind {
    ARGUMENT_UNSET,
    ARGUMENT_BYTES,    // A value, or the handle of a memory object or a sampler.
    ARGUMENT_NO_BYTES, // Local memory, or a null pointer.
    ARGUMENT_SVM,
} ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    size_t size, capacity;
    void *bytes;
    const void *sampler; // That is held for it.
} Argument;

typedef struct AppKernel {
    Tracked tracked;
    Program *program;
    Plan *plan;
    bool uses_svm;            // Through pointers that are not arguments.
    cl_kernel stand_in;       // From the plan's replacement,
    int64_t stand_in_version; // as it was at this version.
    cl_uint argument_count;
    Argument arguments[];
} AppKernel;

void kernels_install(cl_icd_dispatch *dispatch);

// NULL unless the argument is the size of a handle.
void *argument_handle(const Argument *argument);
