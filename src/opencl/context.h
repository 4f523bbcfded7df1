// A context on one device, and its queues. Everything made in a context holds a reference to it,
// so objects can be destroyed in any order. Main thread only.
#pragma once

#include "opencl/device.h"
#include "opencl/quirks.h"
#include "opencl/spare_buffers.h"

#include <stdint.h>

typedef struct Context Context;

typedef struct Queue {
    Context *context;
    struct Queue *next; // In the context's list of extra queues.
    cl_command_queue handle;
    bool out_of_order;
    uint64_t submitted;       // Commands so far.
    uint64_t awaited;         // How many of them the default queue has been made to wait for.
    uint64_t default_passed;  // How many of the default queue's this one waits for.
    struct Entry *open_entry; // The in-flight entry that its next launch joins.
} Queue;

struct Context {
    int references;
    Context *next; // In the list of all.
    bool is_cpu, is_simulator;
    Quirks quirks;
    cl_context handle;
    cl_device_id device;
    DeviceLimits limits;
    Queue default_queue;
    Queue *extra_queues;
    cl_command_queue device_queue; // For enqueue_kernel, once a program needs it.
    void **svm_pointers; // Every live SVM allocation: a kernel may reach any through a pointer.
    size_t svm_count;
    uint64_t svm_generation;    // Changes with that list.
    struct GuardLog *guard_log; // Once it has had a guarded buffer.
    SpareBuffers spares;
};

// Where a command goes, what it waits for, and where its event is wanted (or NULL).
typedef struct Submission {
    Queue *queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *done;
    cl_event
        *timed; // If not NULL: gets the kernel's own event when `done` is that of a later step.
} Submission;

// The last three arguments of every clEnqueue call.
#define SUBMISSION_EVENTS(submission)                                                              \
    (submission)->wait_count, (submission)->wait_count ? (submission)->wait_list : NULL,           \
        (submission)->done

enum {
    MAX_CONTEXT_PROPERTIES = 32
};

typedef struct ContextRequest {
    cl_platform_id platform;
    cl_device_id device;
    Quirks quirks;
    cl_context_properties properties[2 * MAX_CONTEXT_PROPERTIES]; // Names and values in turn.
    size_t property_count;                                        // Of pairs.
} ContextRequest;

Context *context_create(const ContextRequest *request, Error *error);
Context *context_retain(Context *context);
void context_release(Context *context);

// Gives kernels the queue that get_default_queue returns. Only for a device that has such queues.
bool context_open_device_queue(Context *context, Error *error);

Queue *queue_create(Context *context, bool out_of_order, Error *error);
void queue_destroy(Queue *queue);

bool queue_order_with_others(Queue *queue, Error *error);

// Every command passes here first. The default queue waits for all earlier commands of its
// context and the others wait for the default queue's, so only extra queues overlap.
static inline bool queue_admit(Queue *queue, Error *error) {
    if (queue->context->extra_queues && !queue_order_with_others(queue, error))
        return false;
    queue->submitted++;
    return true;
}

// Makes later commands wait for earlier ones, as an in-order queue does by itself.
bool queue_barrier(Queue *queue, Error *error);

// Use in place of clFinish.
cl_int queue_drain(cl_command_queue queue);

// The same, but quicker where the driver needs no help.
cl_int queue_finish(const Queue *queue);

// Frees the spare buffers of every context.
void context_free_all_spares(void);

// Blocks until every queue of the context is idle.
bool context_finish(Context *context, Error *error);

// Call after a failure. False if the device of any context has been lost.
bool context_check_devices(Error *error);
