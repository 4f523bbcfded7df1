#include "layer/stand_in.h"

#include "opencl/sampler_bits.h"

#include <string.h>

static bool copy_arguments(const AppKernel *kernel, Error *error) {
    if (kernel->uses_svm)
        return error_set(error, "the application has called clSetKernelExecInfo");
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const Argument *argument = &kernel->arguments[i];
        if (argument->kind == ARGUMENT_UNSET)
            return error_set(error, "argument %u was not set by clSetKernelArg", i + 1);
        if (argument->kind == ARGUMENT_SVM
                ? !NEXT(error, clSetKernelArgSVMPointer, kernel->stand_in, i,
                        *(void *const *)argument->bytes)
                : !NEXT(error, clSetKernelArg, kernel->stand_in, i, argument->size,
                        argument->kind == ARGUMENT_BYTES ? argument->bytes : NULL))
            return false;
    }
    return true;
}

static bool find_size(const Argument *argument, char kind, cl_ulong *size, Error *error) {
    void *handle = argument_handle(argument);
    size_t bytes = kind == 'l' ? argument->size : 0;
    cl_uint normalized, addressing, filter;
    if (argument->kind == ARGUMENT_SVM)
        return error_set(error, "an argument is shared virtual memory");
    if (kind == 'm' && handle &&
        !NEXT(error, clGetMemObjectInfo, handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL))
        return false;
    if (kind == 's' && QUERY(clGetSamplerInfo, handle, CL_SAMPLER_NORMALIZED_COORDS, &normalized) &&
        QUERY(clGetSamplerInfo, handle, CL_SAMPLER_ADDRESSING_MODE, &addressing) &&
        QUERY(clGetSamplerInfo, handle, CL_SAMPLER_FILTER_MODE, &filter))
        bytes = sampler_bits(normalized, addressing, filter);
    *size = bytes;
    return true;
}

// See KernelChecks in opencl/kernel.h.
static bool set_hidden_arguments(const AppKernel *kernel, const Replacement *replacement,
                                 cl_ulong number, Error *error) {
    cl_uint index = kernel->argument_count;
    if (strlen(replacement->sized) != index)
        return error_set(error, "it has other parameters when Kiln builds it");
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        cl_ulong size;
        if (replacement->sized[i] != '-' &&
            !(find_size(&kernel->arguments[i], replacement->sized[i], &size, error) &&
              NEXT(error, clSetKernelArg, kernel->stand_in, index++, sizeof size, &size)))
            return false;
    }
    return NEXT(error, clSetKernelArg, kernel->stand_in, index, sizeof(cl_mem),
                &replacement->log) &&
           NEXT(error, clSetKernelArg, kernel->stand_in, index + 1, sizeof number, &number);
}

// Returns the replacement as it is now. One with a log is never replaced, so that stays valid.
static Replacement refresh(AppKernel *kernel, cl_command_queue queue, Error *error) {
    Plan *plan = kernel->plan;
    pthread_mutex_lock(&kernel->program->lock);
    int64_t version = *plan->wanted_version;
    if (plan->replacement.version != version) {
        plan->replacement.version = version;
        replacement_update(&plan->replacement, plan->id, queue);
    }
    Replacement current = plan->replacement;
    if (kernel->stand_in_version != version && current.program) {
        if (kernel->stand_in)
            next.clReleaseKernel(kernel->stand_in);
        cl_int status;
        kernel->stand_in = next.clCreateKernel(current.program, plan->name, &status);
        opencl_check(status, "clCreateKernel", error);
    }
    kernel->stand_in_version = version;
    pthread_mutex_unlock(&kernel->program->lock);
    return current;
}

static bool enqueue(const AppKernel *kernel, const Replacement *replacement,
                    const AppLaunch *launch, Error *error) {
    cl_event event;
    if (!copy_arguments(kernel, error) ||
        (replacement->log &&
         !set_hidden_arguments(kernel, replacement, (cl_ulong)launch->number, error)) ||
        !opencl_check(launch_enqueue(launch, kernel->stand_in, &event), "clEnqueueNDRangeKernel",
                      error))
        return false;
    launch_share_event(launch, event);
    // Nothing waits for this, and it reaches Kiln however the application ends.
    if (replacement->log) {
        next.clEnqueueReadBuffer(launch->queue, replacement->log, CL_FALSE, 0,
                                 replacement->log_size, replacement->shared_log, 1, &event, NULL);
        next.clFlush(launch->queue);
    }
    next.clReleaseEvent(event);
    return true;
}

cl_int stand_in_launch(AppKernel *kernel, const AppLaunch *launch) {
    Error error = {0};
    Replacement replacement = refresh(kernel, launch->queue, &error);
    if (kernel->stand_in && enqueue(kernel, &replacement, launch, &error))
        return CL_SUCCESS;
    cl_int status = launch_enqueue(launch, launch->kernel, launch->event);
    if (status == CL_SUCCESS && error.message[0])
        replacement_report(kernel->plan->id, &error, NULL);
    return status;
}
