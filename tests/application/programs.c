// Scenarios with every way to make a program.
#include "host.h"

static void scale_and_print(const Host *host, cl_kernel kernel, size_t items) {
    cl_mem x = host_ramp(host, 64, 1, 0);
    cl_float by = 3;
    SET(kernel, 0, x);
    SET(kernel, 1, by);
    host_launch(host, kernel, items);
    host_print(host, x);
}

static void finish(const Host *host, cl_kernel kernel) {
    scale_and_print(host, kernel, 64);
    clReleaseKernel(kernel);
    host_close(host);
}

// Both units have their own STEP and helper(), and share a header without a guard.
void link_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_program header = host_source(&host, "typedef struct { float by; } Gain;\n"
                                           "float apply(float x, Gain gain);\n");
    cl_program units[] = {
        host_source(&host, "#include \"gain.h\"\n"
                           "static float helper(float x) { return x + STEP; }\n"
                           "float apply(float x, Gain gain) { return helper(x) * gain.by; }\n"),
        host_source(&host,
                    "#include \"gain.h\"\n"
                    "static float helper(float x) { return x - STEP; }\n"
                    "kernel void scale(global float *x, float by) {\n"
                    "    x[get_global_id(0)] = helper(apply(x[get_global_id(0)], (Gain){by}));\n"
                    "}\n"),
    };
    for (int i = 0; i < 2; i++)
        CHECK(clCompileProgram(units[i], 0, NULL, i ? "-DSTEP=100" : "-DSTEP=1", 1, &header,
                               (const char *[]){"gain.h"}, NULL, NULL));
    cl_program linked = clLinkProgram(host.context, 0, NULL, "", 2, units, NULL, NULL, &status);
    CHECK(status);
    clReleaseProgram(header);
    clReleaseProgram(units[0]);
    clReleaseProgram(units[1]);
    finish(&host, host_take_kernel(linked, "scale"));
}

static void save_binary(cl_program program, const char *path) {
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *bytes = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    FILE *file = fopen(path, "wb");
    fwrite(bytes, 1, size, file);
    fclose(file);
    free(bytes);
}

// Keeps its binary in cache.bin, and builds from source if that is missing or rejected.
void binary_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    size_t size;
    unsigned char *bytes = (unsigned char *)read_file("cache.bin", &size);
    cl_program cached =
        bytes ? clCreateProgramWithBinary(host.context, 1, &host.device, &size,
                                          (const unsigned char **)&bytes, NULL, &status)
              : NULL;
    free(bytes);
    cl_program program = cached ? cached : host_source(&host, SCALE);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    if (!cached)
        save_binary(program, "cache.bin");
    fprintf(stderr, "from %s\n", cached ? "binary" : "source");
    finish(&host, host_take_kernel(program, "scale"));
}

// FILE: a module with scale().
void spirv_scenario(char **arguments) {
    Host host = host_open(0);
    size_t size;
    char *bytes = read_file(arguments[0], &size);
    cl_program program = clCreateProgramWithIL(host.context, bytes, size, &status);
    CHECK(status);
    free(bytes);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    finish(&host, host_take_kernel(program, "scale"));
}

// FILE OPTIONS: launches that file's scale() on 64 floats, over each size on standard input.
void file_scenario(char **arguments) {
    Host host = host_open(0);
    size_t size;
    char *code = read_file(arguments[0], &size), line[32];
    cl_program program = host_source(&host, code);
    free(code);
    CHECK(clBuildProgram(program, 0, NULL, arguments[1], NULL, NULL));
    cl_kernel kernel;
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    CHECK(clReleaseProgram(program));
    while (fgets(line, sizeof line, stdin))
        scale_and_print(&host, kernel, strtoul(line, NULL, 10));
    clReleaseKernel(kernel);
    host_close(&host);
}
