// Independent pieces of work on all cores.
#pragma once

#include <stddef.h>

typedef void ParallelFunction(void *data, size_t index);

// Those that the process may use.
size_t parallel_cores(void);

// Calls `function` once with each index below `count`, and returns when all calls have.
void parallel_for(size_t count, ParallelFunction *function, void *data);
