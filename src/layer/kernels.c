#include "layer/kernels.h"

#include "layer/samplers.h"

#include <stdlib.h>
#include <string.h>

static void destroy_kernel(Tracked *tracked) {
    AppKernel *kernel = (AppKernel *)tracked;
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        free(kernel->arguments[i].bytes);
        if (kernel->arguments[i].sampler)
            registry_release(kernel->arguments[i].sampler);
    }
    if (kernel->stand_in)
        next.clReleaseKernel(kernel->stand_in);
    registry_release(kernel->program->tracked.handle);
    free(kernel);
}

static AppKernel *track(cl_kernel handle, Program *program, const char *name) {
    Plan *plan = handle && program ? program_plan(program, name) : NULL;
    cl_uint count;
    if (!plan || !QUERY(clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS, &count))
        return NULL;
    AppKernel *kernel = calloc(1, sizeof *kernel + count * sizeof(Argument));
    if (kernel) {
        kernel->tracked = (Tracked){.handle = handle, .destroy = destroy_kernel};
        kernel->program = program;
        kernel->plan = plan;
        kernel->argument_count = count;
        registry_retain(program->tracked.handle);
        registry_add(&kernel->tracked);
    }
    return kernel;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    cl_kernel handle = next.clCreateKernel(program, name, status);
    if (handle)
        track(handle, program_of(program), name);
    return handle;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *handles, cl_uint *count) {
    cl_uint own_count;
    count = count ? count : &own_count;
    cl_int status = next.clCreateKernelsInProgram(program, room, handles, count);
    for (cl_uint i = 0; status == CL_SUCCESS && handles && i < *count; i++) {
        size_t size = 0;
        next.clGetKernelInfo(handles[i], CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
        char *name = calloc(1, size + 1);
        if (name && next.clGetKernelInfo(handles[i], CL_KERNEL_FUNCTION_NAME, size, name, NULL) ==
                        CL_SUCCESS)
            track(handles[i], program_of(program), name);
        free(name);
    }
    return status;
}

static void store(AppKernel *kernel, cl_uint index, ArgumentKind kind, size_t size,
                  const void *bytes) {
    if (!kernel || index >= kernel->argument_count)
        return;
    Argument *argument = &kernel->arguments[index];
    const void *before = argument->sampler;
    argument->sampler = kind == ARGUMENT_BYTES ? samplers_hold(bytes, size) : NULL;
    if (before)
        registry_release(before);
    bool has_bytes = kind == ARGUMENT_BYTES || kind == ARGUMENT_SVM;
    if (has_bytes && size > argument->capacity) {
        free(argument->bytes);
        argument->bytes = malloc(size);
        argument->capacity = argument->bytes ? size : 0;
    }
    argument->kind = has_bytes && !argument->bytes ? ARGUMENT_UNSET : kind;
    argument->size = size;
    if (has_bytes && argument->bytes)
        memcpy(argument->bytes, bytes, size);
}

static cl_kernel clone_kernel(cl_kernel source, cl_int *status) {
    cl_kernel handle = next.clCloneKernel(source, status);
    const AppKernel *original = registry_find(source);
    AppKernel *kernel = original ? track(handle, original->program, original->plan->name) : NULL;
    for (cl_uint i = 0; kernel && i < original->argument_count; i++) {
        const Argument *argument = &original->arguments[i];
        store(kernel, i, argument->kind, argument->size, argument->bytes);
    }
    if (kernel)
        kernel->uses_svm = original->uses_svm;
    return handle;
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *bytes) {
    AppKernel *kernel = registry_find(handle);
    if (!kernel || kernel->plan->is_idle)
        return next.clSetKernelArg(handle, index, size, bytes);
    cl_int status = next.clSetKernelArg(handle, index, size, bytes);
    if (status == CL_SUCCESS)
        store(kernel, index, bytes ? ARGUMENT_BYTES : ARGUMENT_NO_BYTES, size, bytes);
    return status;
}

static cl_int set_svm_argument(cl_kernel handle, cl_uint index, const void *pointer) {
    cl_int status = next.clSetKernelArgSVMPointer(handle, index, pointer);
    if (status == CL_SUCCESS)
        store(registry_find(handle), index, ARGUMENT_SVM, sizeof pointer, &pointer);
    return status;
}

static cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info property, size_t size,
                            const void *value) {
    AppKernel *kernel = registry_find(handle);
    if (kernel)
        kernel->uses_svm = true;
    return next.clSetKernelExecInfo(handle, property, size, value);
}

static cl_int retain_kernel(cl_kernel handle) {
    registry_retain(handle);
    return next.clRetainKernel(handle);
}

static cl_int release_kernel(cl_kernel handle) {
    registry_release(handle);
    return next.clReleaseKernel(handle);
}

void kernels_install(cl_icd_dispatch *dispatch) {
    dispatch->clCreateKernel = create_kernel;
    dispatch->clCreateKernelsInProgram = create_kernels;
    dispatch->clCloneKernel = clone_kernel;
    dispatch->clSetKernelArg = set_argument;
    dispatch->clSetKernelArgSVMPointer = set_svm_argument;
    dispatch->clSetKernelExecInfo = set_exec_info;
    dispatch->clRetainKernel = retain_kernel;
    dispatch->clReleaseKernel = release_kernel;
}

void *argument_handle(const Argument *argument) {
    void *handle = NULL;
    if (argument->kind == ARGUMENT_BYTES && argument->size == sizeof handle)
        memcpy(&handle, argument->bytes, sizeof handle);
    return handle;
}
