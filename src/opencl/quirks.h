// The driver faults that C works around. lua/kiln/cl/quirks.lua describes each, and is the only
// place that says which driver has which. context_request_read (bind/opencl/context.c) copies them.
#pragma once

#include <stdbool.h>

typedef struct Quirks {
    bool miscompiles_barrier_loops;
    bool loads_kernels_as_libraries;
    bool frees_sub_buffers_unsafely;
    bool finish_ignores_flushed;
    bool understates_group_limit;
} Quirks;
