#include "layer/queues.h"

#include "layer/registry.h"
#include "os/clock.h"

#include <stdlib.h>

enum {
    MAX_PROPERTIES = 64
};

static const double USER_EVENT_SECONDS = 2, POLL_SECONDS = 0.001;

typedef struct Queue {
    Tracked tracked;
    bool hides_profiling;
} Queue;

static cl_command_queue_properties added;
static _Atomic long open_user_events;

// The state holds a reference, so that another thread cannot release a queue during a flush.
static void destroy_queue(Tracked *tracked) {
    next.clReleaseCommandQueue((cl_command_queue)tracked->handle);
    free(tracked);
}

static cl_command_queue track(cl_command_queue handle, cl_command_queue_properties given) {
    Queue *queue = handle && !(given & CL_QUEUE_ON_DEVICE) ? malloc(sizeof *queue) : NULL;
    if (queue) {
        *queue = (Queue){{.handle = handle, .destroy = destroy_queue}, added & ~given};
        next.clRetainCommandQueue(handle);
        registry_add(&queue->tracked);
    }
    return handle;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties given, cl_int *status) {
    return track(next.clCreateCommandQueue(context, device, given | added, status), given);
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                               const cl_queue_properties *list, cl_int *status) {
    cl_queue_properties changed[MAX_PROPERTIES + 3] = {CL_QUEUE_PROPERTIES}, given = 0;
    size_t used = 2;
    for (const cl_queue_properties *pair = list; pair && pair[0] && used <= MAX_PROPERTIES;
         pair += 2) {
        if (pair[0] == CL_QUEUE_PROPERTIES) {
            given = pair[1];
        } else {
            changed[used++] = pair[0];
            changed[used++] = pair[1];
        }
    }
    changed[1] = given | added;
    bool is_changed = changed[1] != given && !(given & CL_QUEUE_ON_DEVICE);
    return track(next.clCreateCommandQueueWithProperties(context, device,
                                                         is_changed ? changed : list, status),
                 given);
}

static cl_int get_queue_info(cl_command_queue handle, cl_command_queue_info property, size_t size,
                             void *value, size_t *needed) {
    cl_int status = next.clGetCommandQueueInfo(handle, property, size, value, needed);
    const Queue *queue = status == CL_SUCCESS && property == CL_QUEUE_PROPERTIES && value
                             ? registry_find(handle)
                             : NULL;
    if (queue && queue->hides_profiling)
        *(cl_command_queue_properties *)value &= ~added;
    return status;
}

static cl_int retain_queue(cl_command_queue handle) {
    registry_retain(handle);
    return next.clRetainCommandQueue(handle);
}

static cl_int release_queue(cl_command_queue handle) {
    registry_release(handle);
    return next.clReleaseCommandQueue(handle);
}

static cl_event create_user_event(cl_context context, cl_int *status) {
    cl_event event = next.clCreateUserEvent(context, status);
    open_user_events += event != NULL;
    return event;
}

static cl_int set_user_event(cl_event event, cl_int state) {
    cl_int status = next.clSetUserEventStatus(event, state);
    open_user_events -= status == CL_SUCCESS;
    return status;
}

void queues_install(cl_icd_dispatch *dispatch, bool is_timed) {
    added = is_timed ? CL_QUEUE_PROFILING_ENABLE : 0;
    dispatch->clCreateCommandQueue = create_queue;
    dispatch->clCreateCommandQueueWithProperties = create_with_properties;
    dispatch->clGetCommandQueueInfo = get_queue_info;
    dispatch->clRetainCommandQueue = retain_queue;
    dispatch->clReleaseCommandQueue = release_queue;
    dispatch->clCreateUserEvent = create_user_event;
    dispatch->clSetUserEventStatus = set_user_event;
}

// A driver need not start a queue's commands for another queue that waits for them.
static void flush_all(void) {
    Tracked **queues = registry_retain_all(destroy_queue);
    for (Tracked **queue = queues; queue && *queue; queue++) {
        next.clFlush((cl_command_queue)(*queue)->handle);
        registry_release((*queue)->handle);
    }
    free(queues);
}

static bool may_wait_for(cl_event event) {
    double deadline = clock_seconds() + USER_EVENT_SECONDS;
    cl_int state;
    while (open_user_events > 0 &&
           QUERY(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, &state) &&
           state > CL_COMPLETE) {
        if (clock_seconds() > deadline)
            return false;
        clock_sleep(POLL_SECONDS);
    }
    return true;
}

bool queue_wait(cl_command_queue queue, cl_uint wait_count, const cl_event *waits, Error *error) {
    cl_event marker;
    if (!NEXT(error, clEnqueueMarkerWithWaitList, queue, wait_count, waits, &marker))
        return false;
    flush_all();
    bool is_ready =
        may_wait_for(marker)
            ? NEXT(error, clWaitForEvents, 1, &marker)
            : error_set(error, "it waits for a user event that the application has not completed");
    next.clReleaseEvent(marker);
    return is_ready;
}

void queue_put_device(cl_command_queue queue, Conversation *conversation) {
    char platform_name[256] = "", device_name[256] = "";
    cl_device_id device;
    cl_platform_id platform;
    if (QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, &device) &&
        QUERY(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, &platform)) {
        next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name,
                               NULL);
        next.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL);
    }
    conversation_put_text(conversation, platform_name);
    conversation_put_text(conversation, device_name);
}
