#include "opencl/kernel.h"

#include "opencl/sampler_bits.h"

#include <stdlib.h>
#include <string.h>

// Stands for a value, a local size or a null pointer, none of which has a serial.
static const uint64_t BOUND_PLAIN = UINT64_MAX;

static bool query(Kernel *kernel, Error *error) {
    cl_kernel handle = kernel->handle;
    cl_device_id device = kernel->context->device;
    size_t name_size = 0;
    if (!OPENCL(error, clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size))
        return false;
    kernel->name = allocate(name_size + 1, error);
    // Local memory is asked for now, because the answer grows as local arguments are bound.
    return kernel->name &&
           OPENCL(error, clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME, name_size, kernel->name,
                  NULL) &&
           OPENCL(error, clGetKernelWorkGroupInfo, handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                  sizeof kernel->max_group, &kernel->max_group, NULL) &&
           OPENCL(error, clGetKernelWorkGroupInfo, handle, device,
                  CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof kernel->required_group,
                  kernel->required_group, NULL) &&
           OPENCL(error, clGetKernelWorkGroupInfo, handle, device, CL_KERNEL_LOCAL_MEM_SIZE,
                  sizeof kernel->own_local_bytes, &kernel->own_local_bytes, NULL);
}

static bool retain_program(Kernel *kernel, Error *error) {
    cl_program program;
    bool is_retained = OPENCL(error, clGetKernelInfo, kernel->handle, CL_KERNEL_PROGRAM,
                              sizeof(cl_program), &program, NULL) &&
                       OPENCL(error, clRetainProgram, program);
    kernel->program = is_retained ? program : NULL;
    return is_retained;
}

Kernel *kernel_create(Context *context, cl_kernel handle, Error *error) {
    cl_uint count = 0;
    if (!OPENCL(error, clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        return NULL;
    Kernel *kernel = allocate(sizeof *kernel + count * sizeof(Parameter), error);
    if (!kernel || !OPENCL(error, clRetainKernel, handle)) {
        free(kernel);
        return NULL;
    }
    kernel->references = 1;
    kernel->context = context_retain(context);
    kernel->handle = handle;
    kernel->serial = next_serial();
    kernel->parameter_count = count;
    for (cl_uint i = 0; i < count; i++)
        kernel->parameters[i] = (Parameter){.name = "", .kind = PARAMETER_UNSUPPORTED};
    if (retain_program(kernel, error) && query(kernel, error))
        return kernel;
    kernel_release(kernel);
    return NULL;
}

static cl_kernel create_handle(const Kernel *like, Error *error) {
    cl_int status;
    cl_kernel handle = clCreateKernel(like->program, like->name, &status);
    return opencl_check(status, "clCreateKernel", error) ? handle : NULL;
}

Kernel *kernel_duplicate(const Kernel *kernel, Error *error) {
    cl_kernel handle = create_handle(kernel, error);
    if (!handle)
        return NULL;
    Kernel *duplicate = kernel_create(kernel->context, handle, error);
    OPENCL_CLEANUP(clReleaseKernel, handle);
    return duplicate;
}

Kernel *kernel_retain(Kernel *kernel) {
    kernel->references++;
    return kernel;
}

void kernel_release(Kernel *kernel) {
    if (--kernel->references > 0)
        return;
    for (cl_uint i = 0; i < kernel->parameter_count; i++)
        free(kernel->parameters[i].value);
    OPENCL_CLEANUP(clReleaseKernel, kernel->handle);
    if (kernel->program)
        OPENCL_CLEANUP(clReleaseProgram, kernel->program);
    if (kernel->checks.log)
        memory_release(kernel->checks.log);
    if (kernel->checks.plain)
        kernel_release(kernel->checks.plain);
    context_release(kernel->context);
    free(kernel->name);
    free(kernel);
}

bool kernel_hide_from(Kernel *kernel, cl_uint count, Error *error) {
    cl_uint total = kernel->parameter_count;
    kernel->parameter_count = count;
    if (total == count + 1)
        return OPENCL(error, clSetKernelArg, kernel->handle, count, sizeof(cl_int), &(cl_int){0});
    kernel->checks.has_log = true;
    kernel->checks.log_index = total - 2;
    return kernel_bind_launch(kernel, 0, error);
}

bool kernel_declare(Kernel *kernel, cl_uint index, const Parameter *declaration, Error *error) {
    Parameter parameter = *declaration;
    if (parameter.kind == PARAMETER_VALUE) {
        parameter.value = allocate(2 * parameter.type->size, error);
        if (!parameter.value)
            return false;
    }
    free(kernel->parameters[index].value);
    kernel->parameters[index] = parameter;
    return true;
}

static bool set_argument(Kernel *kernel, cl_uint index, uint64_t identity, size_t size,
                         const void *value, Error *error) {
    bool accepted = OPENCL(error, clSetKernelArg, kernel->handle, index, size, value);
    kernel->parameters[index].bound = accepted ? identity : 0;
    return accepted;
}

// Where the last number of a value ends. Types nest at most MAX_TYPE_DEPTH deep.
static size_t size_without_tail(const Type *type) { // NOLINT(misc-no-recursion)
    if (type->kind == TYPE_ARRAY)
        return type->size - type->element->size + size_without_tail(type->element);
    size_t end = type->kind == TYPE_STRUCT ? 0 : type->size;
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
        size_t field_end = type->fields[i].offset + size_without_tail(type->fields[i].type);
        end = field_end > end ? field_end : end;
    }
    return end;
}

bool kernel_bind_staged(Kernel *kernel, cl_uint index, Error *error) {
    Parameter *parameter = &kernel->parameters[index];
    size_t size = parameter->type->size;
    if (parameter->bound && memcmp(parameter->value, parameter_staging(parameter), size) == 0)
        return true;
    memcpy(parameter->value, parameter_staging(parameter), size);
    if (set_argument(kernel, index, BOUND_PLAIN, size, parameter->value, error))
        return true;
    // rusticl 22.3 mostly leaves the padding at a struct's end out of its size.
    size_t trimmed = size_without_tail(parameter->type);
    return trimmed < size &&
           set_argument(kernel, index, BOUND_PLAIN, trimmed, parameter->value, error);
}

bool kernel_bind_log(Kernel *kernel, Memory *log, Error *error) {
    Memory *previous = kernel->checks.log;
    kernel->checks.log = log ? memory_retain(log) : NULL;
    if (previous)
        memory_release(previous);
    cl_mem handle = log ? log->handle : NULL;
    return OPENCL(error, clSetKernelArg, kernel->handle, kernel->checks.log_index, sizeof(cl_mem),
                  &handle);
}

bool kernel_bind_launch(Kernel *kernel, cl_ulong launch, Error *error) {
    kernel->checks.launch = launch;
    return OPENCL(error, clSetKernelArg, kernel->handle, kernel->checks.log_index + 1,
                  sizeof launch, &launch);
}

bool kernel_bind_numbers(Kernel *kernel, Error *error) {
    const KernelChecks *checks = &kernel->checks;
    return !checks->has_numbers ||
           OPENCL(error, clSetKernelArg, kernel->handle, checks->log_index - 1,
                  sizeof checks->numbers, checks->numbers);
}

static bool bind_size(const Kernel *kernel, Parameter *parameter, cl_ulong size, Error *error) {
    if (!parameter->size_index || parameter->bound_size == size + 1)
        return true;
    bool accepted =
        OPENCL(error, clSetKernelArg, kernel->handle, parameter->size_index, sizeof size, &size);
    parameter->bound_size = accepted ? size + 1 : 0;
    return accepted;
}

// On NVIDIA a parameter that has held an SVM pointer never takes a buffer again.
static bool renew(Kernel *kernel, Error *error) {
    cl_kernel handle = create_handle(kernel, error);
    if (!handle)
        return false;
    OPENCL_CLEANUP(clReleaseKernel, kernel->handle);
    kernel->handle = handle;
    kernel->svm_generation = 0;
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        kernel->parameters[i].bound = kernel->parameters[i].bound_size = 0;
        kernel->parameters[i].held_svm = false;
    }
    kernel->needs_binding = true;
    return !kernel->checks.has_log || (kernel_bind_log(kernel, kernel->checks.log, error) &&
                                       kernel_bind_launch(kernel, kernel->checks.launch, error) &&
                                       kernel_bind_numbers(kernel, error));
}

bool kernel_bind_memory(Kernel *kernel, cl_uint index, Memory *memory, Error *error) {
    Parameter *parameter = &kernel->parameters[index];
    uint64_t identity = memory ? memory->serial : BOUND_PLAIN;
    parameter->memory = memory;
    if (parameter->held_svm && !(memory && memory->root->svm))
        return renew(kernel, error);
    if (parameter->bound == identity || (memory && memory_is_misaligned(memory)))
        return true;
    if (!bind_size(kernel, parameter, memory ? memory->size : 0, error))
        return false;
    if (memory && memory->root->svm) {
        bool accepted = OPENCL(error, clSetKernelArgSVMPointer, kernel->handle, index,
                               (char *)memory->root->svm + memory->offset);
        parameter->bound = accepted ? identity : 0;
        parameter->held_svm = true;
        return accepted;
    }
    cl_mem handle = memory ? memory->handle : NULL;
    return set_argument(kernel, index, identity, sizeof(cl_mem), &handle, error);
}

bool kernel_bind_local(Kernel *kernel, cl_uint index, size_t bytes, Error *error) {
    Parameter *parameter = &kernel->parameters[index];
    if (parameter->bound && parameter->local_bytes == bytes)
        return true;
    parameter->local_bytes = bytes;
    parameter->bound = 0;
    // Too much is left for launch_check to report, with the total.
    return bytes > kernel->context->limits.local_bytes ||
           (bind_size(kernel, parameter, bytes, error) &&
            set_argument(kernel, index, BOUND_PLAIN, bytes, NULL, error));
}

bool kernel_bind_sampler(Kernel *kernel, cl_uint index, const Sampler *sampler, Error *error) {
    return kernel->parameters[index].bound == sampler->serial ||
           (bind_size(kernel, &kernel->parameters[index], sampler->properties, error) &&
            set_argument(kernel, index, sampler->serial, sizeof(cl_sampler), &sampler->handle,
                         error));
}

Sampler *sampler_create(Context *context, bool normalized, cl_addressing_mode addressing,
                        cl_filter_mode filter, Error *error) {
    Sampler *sampler = allocate(sizeof *sampler, error);
    if (!sampler)
        return NULL;
    cl_int status;
    sampler->handle = clCreateSampler(context->handle, normalized, addressing, filter, &status);
    if (!opencl_check(status, "clCreateSampler", error)) {
        free(sampler);
        return NULL;
    }
    sampler->context = context_retain(context);
    sampler->serial = next_serial();
    sampler->properties = sampler_bits(normalized, addressing, filter);
    return sampler;
}

void sampler_destroy(Sampler *sampler) {
    // PoCL's queued launches do not hold on to their samplers.
    Error ignored;
    context_finish(sampler->context, &ignored);
    OPENCL_CLEANUP(clReleaseSampler, sampler->handle);
    context_release(sampler->context);
    free(sampler);
}
