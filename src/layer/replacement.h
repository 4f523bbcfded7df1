// A program from Kiln that stands in for the application's: an edited one, or one with checks.
#pragma once

#include "layer/next.h"

typedef struct Replacement {
    int64_t version;    // That was last asked for.
    cl_program program; // NULL while the application's own is to run.

    // With checks, a kernel takes the sizes of its arguments, a log and the launch's number.
    char *sized; // For each argument: 'm' for memory, 'l' for local, 's' for a sampler, or '-'.
    cl_mem log;
    void *shared_log; // Where Kiln reads it.
    size_t log_size;
} Replacement;

// Asks Kiln for the program that replaces a kernel on the queue's device, and builds it. If there
// is none, or the build fails, the last one stays.
void replacement_update(Replacement *replacement, int64_t plan_id, cl_command_queue queue);

void replacement_release(Replacement *replacement);

// Tells Kiln why a replacement cannot be used.
void replacement_report(int64_t plan_id, const Error *error, const char *log_or_null);
