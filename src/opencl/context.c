#include "opencl/context.h"

#include "guard/guard_log.h"
#include "opencl/inflight_launches.h"
#include "opencl/pocl.h"
#include "os/signals.h"

#include <stdlib.h>
#include <string.h>

static Context *all_contexts;

cl_int queue_drain(cl_command_queue queue) {
    // rusticl 22.3 waits only for commands that have not been flushed, so give it one.
    cl_int status = clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL);
    cl_int finished = clFinish(queue);
    if (finished == CL_SUCCESS && status == CL_SUCCESS)
        inflight_remove_queue(queue);
    return finished != CL_SUCCESS ? finished : status;
}

cl_int queue_finish(const Queue *queue) {
    if (queue->context->quirks.finish_ignores_flushed)
        return queue_drain(queue->handle);
    cl_int status = clFinish(queue->handle);
    if (status == CL_SUCCESS)
        inflight_remove_queue(queue->handle);
    return status;
}

static void finish_before_release(Queue *queue) {
    cl_int status = queue_drain(queue->handle);
    opencl_warn(status, "clFinish");
    if (status != CL_SUCCESS)
        inflight_remove_queue(queue->handle);
}

static bool open_queue(Queue *queue, Context *context, bool out_of_order, Error *error) {
    // Any command may ask for its times, and profiling costs little until one does.
    cl_command_queue_properties properties = CL_QUEUE_PROFILING_ENABLE;
    if (out_of_order)
        properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    cl_int status;
    queue->context = context;
    queue->out_of_order = out_of_order;
    queue->handle = clCreateCommandQueue(context->handle, context->device, properties, &status);
    return opencl_check(status, "clCreateCommandQueue", error);
}

static bool open_context(Context *context, const ContextRequest *request, Error *error) {
    cl_context_properties properties[2 * MAX_CONTEXT_PROPERTIES + 3] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)request->platform};
    memcpy(properties + 2, request->properties, 2 * request->property_count * sizeof *properties);

    cl_int status;
    context->device = request->device;
    cl_context handle = clCreateContext(properties, 1, &request->device, NULL, NULL, &status);
    signals_reinstall();
    if (!opencl_check(status, "clCreateContext", error))
        return false;
    context->handle = handle;
    cl_device_type type = 0;
    clGetDeviceInfo(context->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    context->is_cpu = type & CL_DEVICE_TYPE_CPU;
    // Only a simulator claims to be both.
    context->is_simulator = context->is_cpu && (type & CL_DEVICE_TYPE_GPU);
    context->quirks = request->quirks;
    if (context->quirks.miscompiles_barrier_loops && context->is_cpu)
        pocl_keep_back_edges_uniform(request->platform);
    return true;
}

Context *context_create(const ContextRequest *request, Error *error) {
    Context *context = allocate(sizeof *context, error);
    if (!context)
        return NULL;
    context->references = 1;
    context->next = all_contexts;
    all_contexts = context;
    if (open_context(context, request, error) &&
        device_limits(context->device, &context->limits, error) &&
        open_queue(&context->default_queue, context, false, error)) {
        // A simulator finds overruns and uninitialised reads itself, and reuse would hide them.
        context->spares.room = context->is_simulator ? 0 : context->limits.global_bytes / 32;
        // What fits a `constant` parameter must go on fitting.
        context->spares.exact_size = context->limits.constant_bytes;
        return context;
    }
    context_release(context);
    return NULL;
}

Context *context_retain(Context *context) {
    context->references++;
    return context;
}

void context_release(Context *context) {
    if (--context->references > 0)
        return;
    Context **link = &all_contexts;
    while (*link != context)
        link = &(*link)->next;
    *link = context->next;
    if (context->default_queue.handle) {
        finish_before_release(&context->default_queue);
        if (context->guard_log)
            guard_log_close(context);
        OPENCL_CLEANUP(clReleaseCommandQueue, context->default_queue.handle);
    }
    spare_buffers_free(&context->spares);
    if (context->device_queue)
        OPENCL_CLEANUP(clReleaseCommandQueue, context->device_queue);
    if (context->svm_count > 0)
        clSVMFree(context->handle, context->svm_pointers[0]);
    if (context->handle)
        OPENCL_CLEANUP(clReleaseContext, context->handle);
    free(context->svm_pointers);
    free(context);
}

void context_free_all_spares(void) {
    for (Context *context = all_contexts; context; context = context->next)
        spare_buffers_free(&context->spares);
}

bool context_open_device_queue(Context *context, Error *error) {
    static const cl_queue_properties PROPERTIES[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
        0};
    cl_int status = CL_SUCCESS;
    if (!context->device_queue)
        context->device_queue = clCreateCommandQueueWithProperties(context->handle, context->device,
                                                                   PROPERTIES, &status);
    return opencl_check(status, "clCreateCommandQueueWithProperties", error);
}

Queue *queue_create(Context *context, bool out_of_order, Error *error) {
    Queue *queue = allocate(sizeof *queue, error);
    if (!queue || !open_queue(queue, context, out_of_order, error)) {
        free(queue);
        return NULL;
    }
    queue->next = context->extra_queues;
    context->extra_queues = queue;
    context_retain(context);
    return queue;
}

void queue_destroy(Queue *queue) {
    Context *context = queue->context;
    finish_before_release(queue);
    OPENCL_CLEANUP(clReleaseCommandQueue, queue->handle);
    Queue **link = &context->extra_queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    free(queue);
    context_release(context);
}

// Makes `follower` wait for what `leader` holds now, unless `*seen` says it already does.
static bool follow(Queue *follower, Queue *leader, uint64_t *seen, Error *error) {
    if (*seen == leader->submitted)
        return true;
    cl_event marker;
    if (!OPENCL(error, clEnqueueMarkerWithWaitList, leader->handle, 0, NULL, &marker))
        return false;
    bool ordered = OPENCL(error, clFlush, leader->handle) &&
                   OPENCL(error, clEnqueueBarrierWithWaitList, follower->handle, 1, &marker, NULL);
    OPENCL_CLEANUP(clReleaseEvent, marker);
    if (ordered)
        *seen = leader->submitted;
    return ordered;
}

bool queue_order_with_others(Queue *queue, Error *error) {
    Queue *default_queue = &queue->context->default_queue;
    if (queue != default_queue)
        return follow(queue, default_queue, &queue->default_passed, error);
    for (Queue *extra = queue->context->extra_queues; extra; extra = extra->next)
        if (!follow(default_queue, extra, &extra->awaited, error))
            return false;
    return true;
}

bool queue_barrier(Queue *queue, Error *error) {
    return !queue->out_of_order ||
           OPENCL(error, clEnqueueBarrierWithWaitList, queue->handle, 0, NULL, NULL);
}

bool context_finish(Context *context, Error *error) {
    return queue_order_with_others(&context->default_queue, error) &&
           opencl_check(queue_drain(context->default_queue.handle), "clFinish", error);
}

// A healthy queue reports a failed command once. A lost one fails even when it is empty.
bool context_check_devices(Error *error) {
    if (!opencl_may_have_lost_device())
        return true;
    for (const Context *context = all_contexts; context; context = context->next) {
        cl_command_queue queue = context->default_queue.handle;
        if (queue && queue_drain(queue) != CL_SUCCESS &&
            !opencl_check(queue_drain(queue), "clFinish", error))
            return false;
    }
    return true;
}
