// An ordinary OpenCL application, which knows nothing of Kiln. Its first argument names a scenario.
// It ends with status 9 if a call fails.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Host {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Host;

extern _Thread_local cl_int status;

void check(cl_int result, int line);
#define CHECK(call) check(call, __LINE__)
#define SET(kernel, index, value)                                                                  \
    CHECK(clSetKernelArg(kernel, index, sizeof(__typeof__(value)), &(value)))

Host host_open(cl_command_queue_properties properties);
void host_close(const Host *host);

cl_program host_source(const Host *host, const char *code);
cl_kernel host_kernel(const Host *host, const char *code, const char *options, const char *name);

// Releases the program, as the kernel holds it.
cl_kernel host_take_kernel(cl_program program, const char *name);

// Floats that count up from `first`.
cl_mem host_ramp(const Host *host, size_t count, float first, cl_mem_flags flags);

void host_launch(const Host *host, cl_kernel kernel, size_t size);

// Prints the first float, the last and a hash of all bytes, and releases the buffer.
void host_print(const Host *host, cl_mem buffer);

double now(void);

// The caller frees it. NULL if there is no such file.
char *read_file(const char *path, size_t *size);

extern const char *const SCALE; // kernel void scale(global float *x, float by)

typedef void Scenario(char **arguments);
Scenario arguments_scenario, aliases_scenario, host_memory_scenario, images_scenario, svm_scenario,
    large_scenario;
Scenario link_scenario, binary_scenario, spirv_scenario, file_scenario;
Scenario queues_scenario, user_event_scenario, threads_scenario, sequence_scenario,
    launches_scenario;
