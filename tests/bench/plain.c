// Plain OpenCL doing the work of the benchmarks. Each mode prints lines of "name value".
#include "common.h"

#include <string.h>

static const char SAXPY[] =
    "kernel void saxpy(float a, global const float *x, global float *y, int n) {\n"
    "    int i = get_global_id(0); if (i < n) y[i] += a * x[i]; }";

static cl_kernel prepare_saxpy(const Setup *setup, int count, cl_mem *y) {
    float x_values[64] = {1, 2, 3}, zeros[64] = {0}, a = 2;
    cl_kernel kernel = build(setup, SAXPY, "saxpy");
    cl_mem x = make_buffer(setup, CL_MEM_COPY_HOST_PTR, count * sizeof(float), x_values);
    *y = make_buffer(setup, CL_MEM_COPY_HOST_PTR, count * sizeof(float), zeros);
    CHECK(clSetKernelArg(kernel, 0, sizeof a, &a));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), y));
    CHECK(clSetKernelArg(kernel, 3, sizeof count, &count));
    return kernel;
}

static void first_result(const Setup *setup) {
    cl_mem y;
    float result[3];
    launch(setup, prepare_saxpy(setup, 3, &y), 3, 1);
    CHECK(clEnqueueReadBuffer(setup->queue, y, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
    printf("%.1f\t%.1f\t%.1f\n", result[0], result[1], result[2]);
    fflush(stdout);
}

// Only the scalar that changes is set again.
static void launches(const Setup *setup) {
    cl_mem y;
    cl_kernel kernel = prepare_saxpy(setup, 64, &y);
    for (int round = 0; round < 21; round++) {
        double start = now();
        for (int i = 0; i < 5000; i++) {
            float a = (float)i;
            CHECK(clSetKernelArg(kernel, 0, sizeof a, &a));
            launch(setup, kernel, 64, 1);
        }
        CHECK(clFinish(setup->queue));
        if (round > 0)
            printf("positional %.9g\n", (now() - start) / 5000);
    }
}

static void *map(const Setup *setup, cl_mem buffer, cl_map_flags flags, size_t size) {
    cl_int status;
    void *bytes =
        clEnqueueMapBuffer(setup->queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);
    CHECK(status);
    return bytes;
}

static void transfers(const Setup *setup) {
    const size_t size = (size_t)256 << 20;
    cl_mem buffer = make_buffer(setup, 0, size, NULL);
    char *pinned = map(setup, make_buffer(setup, CL_MEM_ALLOC_HOST_PTR, size, NULL),
                       CL_MAP_READ | CL_MAP_WRITE, size);
    char *plain = memset(malloc(size), 1, size);
    memset(pinned, 1, size);
    for (int round = 0; round < 8; round++) {
        double start = now();
        CHECK(clEnqueueWriteBuffer(setup->queue, buffer, CL_TRUE, 0, size, pinned, 0, NULL, NULL));
        double written = now();
        CHECK(clEnqueueReadBuffer(setup->queue, buffer, CL_TRUE, 0, size, pinned, 0, NULL, NULL));
        double read = now();
        CHECK(clEnqueueWriteBuffer(setup->queue, buffer, CL_TRUE, 0, size, plain, 0, NULL, NULL));
        if (round > 0)
            printf("write %.9g\nread %.9g\nstring %.9g\n", written - start, read - written,
                   now() - read);
    }
    free(plain);
}

// Reads a file of 1 GiB after a header of 128 bytes straight into a mapped buffer.
static void load_npy(const Setup *setup, const char *path) {
    const size_t size = (size_t)1 << 30;
    double start = now();
    FILE *file = fopen(path, "rb");
    cl_mem buffer = make_buffer(setup, 0, size, NULL);
    void *bytes = map(setup, buffer, CL_MAP_WRITE_INVALIDATE_REGION, size);
    CHECK(!file || fseek(file, 128, SEEK_SET) != 0 || fread(bytes, 1, size, file) != size);
    fclose(file);
    CHECK(clEnqueueUnmapMemObject(setup->queue, buffer, bytes, 0, NULL, NULL));
    CHECK(clFinish(setup->queue));
    printf("load %.9g\n", now() - start);
}

static double resident_bytes(void) {
    char line[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(!file || !fgets(line, sizeof line, file));
    fclose(file);
    return strtod(strchr(line, ' '), NULL) * 4096;
}

static cl_program build_file(const Setup *setup, const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    CHECK(!file);
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(setup->context, 1, &(const char *){text}, &size, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &setup->device, "", NULL, NULL));
    return program;
}

// Builds each file and launches its kernels, which take one buffer: `paint` on 640 x 480 items.
static void edits(const Setup *setup, char **paths) {
    cl_mem pixels = make_buffer(setup, 0, (size_t)640 * 480 * 4, NULL);
    // The last program lives until the next has run, as in a reload.
    cl_program previous = NULL;
    for (; *paths; paths++) {
        double start = now();
        cl_program program = build_file(setup, *paths);
        cl_kernel kernels[16];
        cl_uint count;
        CHECK(clCreateKernelsInProgram(program, 16, kernels, &count));
        for (cl_uint i = 0; i < count; i++) {
            char name[64];
            CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
            CHECK(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &pixels));
            launch(setup, kernels[i], 640, strcmp(name, "paint") == 0 ? 480 : 1);
            CHECK(clReleaseKernel(kernels[i]));
        }
        CHECK(clFinish(setup->queue));
        double seconds = now() - start;
        if (previous)
            CHECK(clReleaseProgram(previous));
        previous = program;
        printf("edit %.9g\nresident %.0f\n", seconds, resident_bytes());
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    Setup setup = set_up(0, 0);
    if (strcmp(mode, "start") == 0)
        first_result(&setup);
    else if (strcmp(mode, "launch") == 0)
        launches(&setup);
    else if (strcmp(mode, "transfer") == 0)
        transfers(&setup);
    else if (strcmp(mode, "npy") == 0 && argc == 3)
        load_npy(&setup, argv[2]);
    else if (strcmp(mode, "edits") == 0)
        edits(&setup, argv + 2);
    else
        return 2;
    return 0;
}
