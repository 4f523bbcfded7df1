// The OpenCL layer that `kiln capture` puts under an application: its entry points, and what it
// does with a launch. It links only the C library, so that it cannot clash with the application's
// own.
#include "layer/capture.h"
#include "layer/queues.h"
#include "layer/samplers.h"
#include "layer/stand_in.h"
#include "layer/timing.h"

#include <string.h>
#include <sys/param.h>

#define EXPORTED __attribute__((visibility("default")))

// As in <CL/cl_layer.h>, whose declarations are not exported.
enum {
    LAYER_API_VERSION = 0x4240,
    LAYER_NAME = 0x4241,
    LAYER_API_VERSION_100 = 100,
};

cl_icd_dispatch next;

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                             const size_t *offset, const size_t *size, const size_t *group,
                             cl_uint wait_count, const cl_event *waits, cl_event *event) {
    AppLaunch launch = {queue, handle,     dimensions, offset, size,
                        group, wait_count, waits,      event,  0};
    AppKernel *kernel = registry_find(handle);
    Plan *plan = kernel ? kernel->plan : NULL;
    if (plan && !plan->is_idle) {
        launch.number = ++*plan->counter;
        if (plan->timing)
            return timing_launch(plan->timing, &launch);
        if (plan->wanted_version)
            return stand_in_launch(kernel, &launch);
        if (launch.number >= plan->first && launch.number <= plan->last)
            return capture_launch(kernel, &launch);
        if (launch.number > plan->last)
            plan->is_idle = true;
    }
    if (capture_is_running)
        capture_wait();
    return launch_enqueue(&launch, handle, event);
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel handle, cl_uint wait_count,
                           const cl_event *waits, cl_event *event) {
    const size_t one = 1;
    return enqueue_kernel(queue, handle, 1, NULL, &one, &one, wait_count, waits, event);
}

EXPORTED cl_int clGetLayerInfo(cl_uint property, size_t room, void *value, size_t *needed) {
    static const cl_uint VERSION = LAYER_API_VERSION_100;
    static const char NAME[] = "Kiln capture";
    size_t size = property == LAYER_NAME ? sizeof NAME : sizeof VERSION;
    if ((property != LAYER_API_VERSION && property != LAYER_NAME) || (value && room < size))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, property == LAYER_NAME ? (const void *)NAME : &VERSION, size);
    if (needed)
        *needed = size;
    return CL_SUCCESS;
}

static void install(cl_icd_dispatch *dispatch) {
    Conversation conversation;
    conversation_open(&conversation, "start");
    if (conversation_ask(&conversation)) {
        bool is_timed = conversation_get_number(&conversation);
        programs_install(dispatch);
        kernels_install(dispatch);
        samplers_install(dispatch);
        queues_install(dispatch, is_timed);
        if (is_timed)
            timing_install(dispatch);
        dispatch->clEnqueueNDRangeKernel = enqueue_kernel;
        dispatch->clEnqueueTask = enqueue_task;
    }
    conversation_close(&conversation);
}

// The loader fills in the entries that are left null, and its table may be longer or shorter.
EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                            const cl_icd_dispatch **own) {
    static cl_icd_dispatch dispatch;
    if (!target || !own_count || !own)
        return CL_INVALID_VALUE;
    *own_count = MIN(count, sizeof dispatch / sizeof(void *));
    *own = &dispatch;
    memcpy(&next, target, *own_count * sizeof(void *));
    if (conversations_start())
        install(&dispatch);
    return CL_SUCCESS;
}

// Newer loaders ignore a layer that lacks these two.
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                          cl_uint *own_count, const cl_icd_dispatch **own,
                                          const cl_ulong *properties) {
    (void)properties;
    return clInitLayer(count, target, own_count, own);
}

EXPORTED cl_int clDeinitLayer(void) {
    timing_stop();
    return CL_SUCCESS;
}
