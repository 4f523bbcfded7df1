// Plain OpenCL and OpenGL: one 3840 x 2160 frame from a kernel's launch to a texture.
//   plain_frame share|copy
#include "common.h"

#include <epoxy/gl.h>
#include <epoxy/glx.h>

#include <CL/cl_gl.h>
#include <GLFW/glfw3.h>
#include <string.h>
#include <unistd.h>

enum {
    WIDTH = 3840,
    HEIGHT = 2160,
    FRAMES = 60
};

static const char SOURCE[] =
    "kernel void fill(write_only image2d_t out, float t) {\n"
    "    int2 p = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(out, p, (float4)(p.x / 3840.0f, p.y / 2160.0f, t, 1)); }";

static const size_t ORIGIN[3] = {0, 0, 0}, REGION[3] = {WIDTH, HEIGHT, 1};

static void fill(const Setup *setup, cl_kernel kernel, cl_mem image, int frame) {
    float t = (float)frame / FRAMES;
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &image));
    CHECK(clSetKernelArg(kernel, 1, sizeof t, &t));
    launch(setup, kernel, WIDTH, HEIGHT);
}

// "direct" writes the texture itself. "frame" keeps the kernel's own image, as a script does.
static void share(const Setup *setup, cl_kernel kernel, cl_mem image, GLuint texture) {
    cl_int status;
    cl_mem shared = clCreateFromGLTexture(setup->context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0,
                                          texture, &status);
    CHECK(status);
    for (int frame = 0; frame < 2 * FRAMES; frame++) {
        usleep(15000); // As between real frames, when caches and clocks cool down.
        double start = now();
        if (frame < FRAMES)
            fill(setup, kernel, image, frame);
        CHECK(clEnqueueAcquireGLObjects(setup->queue, 1, &shared, 0, NULL, NULL));
        if (frame < FRAMES)
            CHECK(clEnqueueCopyImage(setup->queue, image, shared, ORIGIN, ORIGIN, REGION, 0, NULL,
                                     NULL));
        else
            fill(setup, kernel, shared, frame);
        CHECK(clEnqueueReleaseGLObjects(setup->queue, 1, &shared, 0, NULL, NULL));
        CHECK(clFinish(setup->queue));
        printf("%s %.9g\n", frame < FRAMES ? "frame" : "direct", now() - start);
    }
}

static void copy(const Setup *setup, cl_kernel kernel, cl_mem image) {
    void *pixels = malloc((size_t)WIDTH * HEIGHT * 4);
    for (int frame = 0; frame < FRAMES / 4; frame++) {
        usleep(15000); // As between real frames, when caches and clocks cool down.
        double start = now();
        fill(setup, kernel, image, frame);
        CHECK(clEnqueueReadImage(setup->queue, image, CL_TRUE, ORIGIN, REGION, 0, 0, pixels, 0,
                                 NULL, NULL));
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        printf("frame %.9g\n", now() - start);
    }
    free(pixels);
}

int main(int argc, char **argv) {
    CHECK(argc != 2 || !glfwInit());
    glfwMakeContextCurrent(glfwCreateWindow(320, 180, "plain", NULL, NULL));
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, WIDTH, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glFinish();

    int is_shared = strcmp(argv[1], "share") == 0;
    Setup setup = set_up(is_shared ? (cl_context_properties)glXGetCurrentContext() : 0,
                         (cl_context_properties)glXGetCurrentDisplay());
    cl_int status;
    cl_image_desc description = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_mem image =
        clCreateImage(setup.context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                      &description, NULL, &status);
    CHECK(status);
    cl_kernel kernel = build(&setup, SOURCE, "fill");
    if (is_shared)
        share(&setup, kernel, image, texture);
    else
        copy(&setup, kernel, image);
    return 0;
}
