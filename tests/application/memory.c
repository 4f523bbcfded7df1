// Scenarios with every kind of argument.
#include "host.h"

#include <string.h>

typedef struct Gain {
    cl_char is_on;
    cl_float2 by;
    cl_int steps[2];
} Gain;

typedef struct Body {
    cl_char tag;
    cl_float mass;
} Body;

// It needs inc/gain.h, with those two structs, and removes that after the build.
void arguments_scenario(char **arguments) {
    Host host = host_open(0);
    cl_kernel kernel = host_kernel(
        &host,
        "#include <gain.h>\n"
        "kernel void weigh(global float *out, constant float *table, global const float *none,\n"
        "                  global Body *bodies, Gain gain, local float *tile, float bias,\n"
        "                  int2 size, ulong big, float4 far) {\n"
        "    int i = get_global_id(1) * size.x + get_global_id(0), lane = get_local_id(0);\n"
        "    tile[lane] = table[i] * gain.by.y + bodies[i % 4].mass * SCALE;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    out[i] = tile[3 - lane] + bias + gain.steps[1] + (none != 0) + big % 7 + "
        "isinf(far.y);\n"
        "}\n",
        arguments[0] ? arguments[0] : "-I inc -DSCALE=0.5f -cl-mad-enable", "weigh");
    remove("inc/gain.h");
    Body bodies[4];
    memset(bodies, 7, sizeof bodies);
    for (int i = 0; i < 4; i++)
        bodies[i].mass = (float)i + 0.25F;
    cl_mem out = host_ramp(&host, 48, 0, 0), table = host_ramp(&host, 48, 1, 0), none = NULL;
    cl_mem held =
        clCreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, sizeof bodies, bodies, &status);
    Gain gain = {1, {{2, 0.1F}}, {5, 6}};
    cl_float bias = 0.1F;
    cl_int2 size = {{8, 6}};
    cl_ulong big = CL_ULONG_MAX - 1;
    cl_float4 far = {{-0.0F, CL_INFINITY, CL_NAN, 1e-40F}};
    SET(kernel, 0, out);
    SET(kernel, 1, table);
    SET(kernel, 2, none);
    SET(kernel, 3, held);
    SET(kernel, 4, gain);
    CHECK(clSetKernelArg(kernel, 5, 4 * sizeof(cl_float), NULL));
    SET(kernel, 6, bias);
    SET(kernel, 7, size);
    SET(kernel, 8, big);
    SET(kernel, 9, far);
    CHECK(clEnqueueNDRangeKernel(host.queue, kernel, 2, (size_t[]){0, 2}, (size_t[]){8, 4},
                                 (size_t[]){4, 1}, 0, NULL, NULL));
    host_print(&host, out);
    clReleaseMemObject(table);
    clReleaseMemObject(held);
    clReleaseKernel(kernel);
    host_close(&host);
}

static cl_mem sub_buffer(cl_mem whole, size_t origin, size_t size) {
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, size}, &status);
    CHECK(status);
    return part;
}

void aliases_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_kernel kernel =
        host_kernel(&host,
                    "kernel void chain(global float *a, global float *same,\n"
                    "                  global const uint *bits, global float4 *ragged) {\n"
                    "    a[0] += 1;\n"
                    "    same[1] = same[0] * 2 + (bits[2] >> 20) + ((global float *)ragged)[5];\n"
                    "}\n",
                    "", "chain");
    cl_mem pool = host_ramp(&host, 1 << 16, 0, 0), ragged = host_ramp(&host, 6, 100, 0);
    cl_mem first = sub_buffer(pool, 4096, 64), second = sub_buffer(pool, 8192, 32);
    SET(kernel, 0, first);
    SET(kernel, 1, first);
    SET(kernel, 2, second);
    SET(kernel, 3, ragged);
    CHECK(clEnqueueTask(host.queue, kernel, 0, NULL, NULL));
    host_print(&host, first);
    clReleaseMemObject(second);
    clReleaseMemObject(ragged);
    clReleaseMemObject(pool);
    clReleaseKernel(kernel);
    host_close(&host);
}

void host_memory_scenario(char **arguments) {
    (void)arguments;
    enum {
        COUNT = 700000 // More than one chunk.
    };
    Host host = host_open(0);
    cl_kernel kernel =
        host_kernel(&host,
                    "kernel void add(global float *own, global const float *hidden) {\n"
                    "    own[get_global_id(0)] += hidden[get_global_id(0)];\n"
                    "}\n",
                    "", "add");
    static float values[COUNT];
    cl_mem own = clCreateBuffer(host.context, CL_MEM_USE_HOST_PTR, sizeof values, values, &status);
    cl_mem hidden = host_ramp(&host, COUNT, 3, CL_MEM_HOST_NO_ACCESS);
    float *mapped = clEnqueueMapBuffer(host.queue, own, CL_TRUE, CL_MAP_WRITE, 0, sizeof values, 0,
                                       NULL, NULL, &status);
    CHECK(status);
    mapped[COUNT - 1] = 5;
    CHECK(clEnqueueUnmapMemObject(host.queue, own, mapped, 0, NULL, NULL));
    SET(kernel, 0, own);
    SET(kernel, 1, hidden);
    host_launch(&host, kernel, COUNT);
    host_print(&host, own);
    clReleaseMemObject(hidden);
    clReleaseKernel(kernel);
    host_close(&host);
}

static cl_mem make_image(const Host *host, cl_channel_type storage, cl_image_desc shape,
                         cl_mem_flags flags) {
    static unsigned char bytes[5 << 20];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i % 4 == 3 ? 63 : i * 7 % 251);
    cl_mem image = clCreateImage(host->context, flags | CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_RGBA, storage}, &shape, bytes, &status);
    CHECK(status);
    return image;
}

void images_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_kernel kernel = host_kernel(
        &host,
        "kernel void resample(read_only image2d_t photo, sampler_t how, read_only image3d_t "
        "volume,\n"
        "                     read_only image2d_array_t layers, write_only image2d_t small,\n"
        "                     global float *sums) {\n"
        "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "    float4 color = read_imagef(photo, how, convert_float2(at) / 11);\n"
        "    color += read_imagef(volume, (int4)(at % 3, 1, 0)) * read_imagef(layers, (int4)(1));\n"
        "    write_imagef(small, at, color);\n"
        "    sums[at.y * 16 + at.x] = color.x + color.y;\n"
        "}\n",
        "", "resample");
    cl_mem images[] = {
        make_image(&host, CL_UNORM_INT8,
                   (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 1000, 700, .image_row_pitch = 4096}, 0),
        make_image(&host, CL_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 4, 3, .image_depth = 2},
                   CL_MEM_HOST_NO_ACCESS),
        make_image(&host, CL_UNORM_INT8,
                   (cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, .image_array_size = 3}, 0),
        make_image(&host, CL_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, .image_height = 8},
                   CL_MEM_WRITE_ONLY),
    };
    cl_sampler sampler =
        clCreateSampler(host.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, &status);
    cl_mem sums = host_ramp(&host, 128, 0, 0);
    SET(kernel, 1, sampler);
    SET(kernel, 5, sums);
    for (cl_uint i = 0; i < 4; i++)
        SET(kernel, i ? i + 1 : 0, images[i]);
    CHECK(clEnqueueNDRangeKernel(host.queue, kernel, 2, NULL, (size_t[]){16, 8}, NULL, 0, NULL,
                                 NULL));
    host_print(&host, sums);
    for (cl_uint i = 0; i < 4; i++)
        clReleaseMemObject(images[i]);
    clReleaseSampler(sampler);
    clReleaseKernel(kernel);
    host_close(&host);
}

void svm_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_kernel kernel = host_kernel(&host, SCALE, "", "scale");
    float value = 4, by = 2, *shared = clSVMAlloc(host.context, CL_MEM_READ_WRITE, sizeof value, 0);
    CHECK(clEnqueueSVMMemcpy(host.queue, CL_TRUE, shared, &value, sizeof value, 0, NULL, NULL));
    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared));
    SET(kernel, 1, by);
    host_launch(&host, kernel, 1);
    CHECK(clEnqueueSVMMemcpy(host.queue, CL_TRUE, &value, shared, sizeof value, 0, NULL, NULL));
    printf("%g\n", value);
    clSVMFree(host.context, shared);
    clReleaseKernel(kernel);
    host_close(&host);
}

// MIB BUFFERS [FILE]: scales the first of that many buffers, and prints the seconds that it took.
// With FILE, that time includes reading them all and writing them there.
void large_scenario(char **arguments) {
    size_t size = strtoul(arguments[0], NULL, 10) << 20, count = strtoul(arguments[1], NULL, 10);
    char code[4096] = "kernel void first(global float *x";
    for (size_t i = 1; i < count; i++)
        sprintf(strchr(code, 0), ", global const float *in%zu", i);
    sprintf(strchr(code, 0), ") { x[get_global_id(0)] += 1; }");
    Host host = host_open(0);
    cl_kernel kernel = host_kernel(&host, code, "", "first");
    cl_mem buffers[64] = {0};
    for (cl_uint i = 0; i < count; i++) {
        buffers[i] = clCreateBuffer(host.context, 0, size, NULL, &status);
        if (size * count < 8UL << 30) // More is only to be refused, and must stay unallocated.
            CHECK(
                clEnqueueFillBuffer(host.queue, buffers[i], &i, sizeof i, 0, size, 0, NULL, NULL));
        SET(kernel, i, buffers[i]);
    }
    CHECK(clFinish(host.queue));
    double start = now();
    host_launch(&host, kernel, 1024);
    CHECK(clFinish(host.queue));
    FILE *file = arguments[2] ? fopen(arguments[2], "wb") : NULL;
    char *bytes = file ? malloc(size) : NULL;
    for (size_t i = 0; file && i < count; i++) {
        CHECK(clEnqueueReadBuffer(host.queue, buffers[i], CL_TRUE, 0, size, bytes, 0, NULL, NULL));
        fwrite(bytes, 1, size, file);
    }
    if (file)
        fclose(file);
    printf("seconds %.4f\n", now() - start);
    free(bytes);
    for (size_t i = 0; i < count; i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    host_close(&host);
}
