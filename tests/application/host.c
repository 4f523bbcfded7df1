#include "host.h"

#include <stdint.h>
#include <time.h>
#include <unistd.h>

const char *const SCALE = "kernel void scale(global float *x, float by) {\n"
                          "    x[get_global_id(0)] *= by;\n"
                          "}\n";

_Thread_local cl_int status;

void check(cl_int result, int line) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "application: status %d at line %d\n", result, line);
        _exit(9);
    }
}

Host host_open(cl_command_queue_properties properties) {
    Host host;
    cl_platform_id platform;
    cl_command_queue_properties offered;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &host.device, NULL));
    CHECK(clGetDeviceInfo(host.device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL));
    host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, &status);
    CHECK(status);
    host.queue = clCreateCommandQueue(host.context, host.device, properties & offered, &status);
    CHECK(status);
    return host;
}

void host_close(const Host *host) {
    CHECK(clFinish(host->queue));
    CHECK(clReleaseCommandQueue(host->queue));
    CHECK(clReleaseContext(host->context));
}

cl_program host_source(const Host *host, const char *code) {
    cl_program program = clCreateProgramWithSource(host->context, 1, &code, NULL, &status);
    CHECK(status);
    return program;
}

cl_kernel host_take_kernel(cl_program program, const char *name) {
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    CHECK(clReleaseProgram(program));
    return kernel;
}

cl_kernel host_kernel(const Host *host, const char *code, const char *options, const char *name) {
    cl_program program = host_source(host, code);
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return host_take_kernel(program, name);
}

cl_mem host_ramp(const Host *host, size_t count, float first, cl_mem_flags flags) {
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = first + (float)i;
    cl_mem buffer = clCreateBuffer(host->context, flags | CL_MEM_COPY_HOST_PTR,
                                   count * sizeof *values, values, &status);
    CHECK(status);
    free(values);
    return buffer;
}

void host_launch(const Host *host, cl_kernel kernel, size_t size) {
    CHECK(clEnqueueNDRangeKernel(host->queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
}

void host_print(const Host *host, cl_mem buffer) {
    size_t size;
    CHECK(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    float *values = malloc(size);
    CHECK(clEnqueueReadBuffer(host->queue, buffer, CL_TRUE, 0, size, values, 0, NULL, NULL));
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + ((unsigned char *)values)[i];
    printf("%g %g %08x\n", values[0], values[size / sizeof *values - 1], hash);
    fflush(stdout);
    free(values);
    CHECK(clReleaseMemObject(buffer));
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    fseek(file, 0, SEEK_END);
    *size = (size_t)ftell(file);
    rewind(file);
    char *bytes = calloc(1, *size + 1);
    *size = fread(bytes, 1, *size, file);
    fclose(file);
    return bytes;
}
