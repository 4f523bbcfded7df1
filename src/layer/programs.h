// Tells Kiln what each program is made from, and asks what to do with its kernels.
#pragma once

#include "layer/registry.h"
#include "layer/replacement.h"

#include <pthread.h>

// What Kiln wants of all kernels of one name in one build.
typedef struct Plan {
    struct Plan *following;
    int64_t id, program_id;
    _Atomic int64_t *counter; // Numbers the launches, in every process. NULL if Kiln wants nothing.
    int64_t first, last;      // The numbers to capture.
    _Atomic bool is_idle;     // Kiln wants nothing more of it.
    struct Timing *timing;
    const _Atomic int64_t *wanted_version; // Of the replacement; NULL if there never is one.
    Replacement replacement;               // Guarded by the program's lock.
    char name[];
} Plan;

typedef struct Program {
    Tracked tracked;
    pthread_mutex_t lock;
    int64_t id; // Kiln's, for what it was last made from.
    bool is_specialized;
    Plan *plans;
} Program;

void programs_install(cl_icd_dispatch *dispatch);

// Starts to track a program that is new to the layer. NULL if memory has run out.
Program *program_of(cl_program handle);

// Lasts as long as the program does. NULL if memory has run out.
Plan *program_plan(Program *program, const char *kernel_name);
