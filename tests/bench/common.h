// What the plain C programs share. They are written as a careful person would, with no Kiln code.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline void check_at(cl_int status, int line) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "status %d at line %d\n", status, line);
        exit(1);
    }
}
#define CHECK(status) check_at(status, __LINE__)

typedef struct Setup {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Setup;

// scripts/bench leaves one driver visible, so the first device is the one that Kiln uses.
static inline Setup set_up(cl_context_properties gl_context, cl_context_properties glx_display) {
    Setup setup;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &setup.platform, NULL));
    CHECK(clGetDeviceIDs(setup.platform, CL_DEVICE_TYPE_ALL, 1, &setup.device, NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)setup.platform,
                                          gl_context ? 0x2008 : 0, // CL_GL_CONTEXT_KHR
                                          gl_context,
                                          0x200A, // CL_GLX_DISPLAY_KHR
                                          glx_display,
                                          0};
    setup.context = clCreateContext(properties, 1, &setup.device, NULL, NULL, &status);
    CHECK(status);
    setup.queue = clCreateCommandQueue(setup.context, setup.device, 0, &status);
    CHECK(status);
    return setup;
}

static inline cl_kernel build(const Setup *setup, const char *source, const char *name) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(setup->context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &setup->device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    CHECK(clReleaseProgram(program));
    return kernel;
}

static inline cl_mem make_buffer(const Setup *setup, cl_mem_flags flags, size_t size, void *from) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(setup->context, CL_MEM_READ_WRITE | flags, size, from, &status);
    CHECK(status);
    return buffer;
}

static inline void launch(const Setup *setup, cl_kernel kernel, size_t width, size_t height) {
    size_t range[2] = {width, height};
    CHECK(clEnqueueNDRangeKernel(setup->queue, kernel, height > 1 ? 2 : 1, NULL, range, NULL, 0,
                                 NULL, NULL));
}
