// One call of clEnqueueNDRangeKernel.
#pragma once

#include "layer/next.h"

typedef struct AppLaunch {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *size, *group;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event; // For the application, or NULL.
    int64_t number;  // By its plan's counter.
} AppLaunch;

static inline cl_int launch_enqueue(const AppLaunch *launch, cl_kernel kernel, cl_event *event) {
    return next.clEnqueueNDRangeKernel(launch->queue, kernel, launch->dimensions, launch->offset,
                                       launch->size, launch->group, launch->wait_count,
                                       launch->waits, event);
}

// Gives the application its event, if it wants one, and keeps the caller's reference.
static inline void launch_share_event(const AppLaunch *launch, cl_event event) {
    if (launch->event) {
        next.clRetainEvent(event);
        *launch->event = event;
    }
}
