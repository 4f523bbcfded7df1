// Scenarios with several launches, queues and threads.
#include "host.h"

#include <CL/cl_icd.h>
#include <pthread.h>

static const char *const STEPS =
    "kernel void add(global float *x, float amount) {\n"
    "    x[get_global_id(0)] += amount;\n"
    "}\n"
    "kernel void square(global const float *x, global float *y) {\n"
    "    y[get_global_id(0)] = x[get_global_id(0)] * x[get_global_id(0)];\n"
    "}\n";

// The launch waits for a write on another queue that has not been flushed, and its own queue is out
// of order.
void queues_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_command_queue other = clCreateCommandQueue(host.context, host.device, 0, &status);
    cl_kernel kernel = host_kernel(&host, SCALE, "", "scale");
    cl_mem x = host_ramp(&host, 4, 0, 0);
    const float values[] = {10, 20, 30, 40}, by = 2;
    cl_event written, done;
    CHECK(clEnqueueWriteBuffer(other, x, CL_FALSE, 0, sizeof values, values, 0, NULL, &written));
    SET(kernel, 0, x);
    SET(kernel, 1, by);
    CHECK(clEnqueueNDRangeKernel(host.queue, kernel, 1, NULL, &(size_t){4}, NULL, 1, &written,
                                 &done));
    CHECK(clFlush(other));
    CHECK(clWaitForEvents(1, &done));
    cl_command_queue_properties properties;
    CHECK(clGetCommandQueueInfo(other, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    printf("properties %d\n", (int)properties);
    host_print(&host, x);
    clReleaseEvent(written);
    clReleaseEvent(done);
    clReleaseCommandQueue(other);
    clReleaseKernel(kernel);
    host_close(&host);
}

void user_event_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_kernel kernel = host_kernel(&host, SCALE, "", "scale");
    cl_mem x = host_ramp(&host, 4, 1, 0);
    cl_float by = 2;
    cl_event gate = clCreateUserEvent(host.context, &status);
    SET(kernel, 0, x);
    SET(kernel, 1, by);
    CHECK(clEnqueueNDRangeKernel(host.queue, kernel, 1, NULL, &(size_t){4}, NULL, 1, &gate, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    host_print(&host, x);
    clReleaseEvent(gate);
    clReleaseKernel(kernel);
    host_close(&host);
}

typedef struct Adder {
    const Host *host;
    cl_kernel kernel;
} Adder;

static void *add_often(void *data) {
    const Adder *adder = data;
    for (int i = 0; i < 200; i++)
        host_launch(adder->host, adder->kernel, 64);
    return NULL;
}

// Three threads add to one buffer through one queue, and a fourth has a context of its own.
void threads_scenario(char **arguments) {
    (void)arguments;
    Host hosts[] = {host_open(0), host_open(0)};
    cl_mem buffers[] = {host_ramp(&hosts[0], 64, 0, 0), host_ramp(&hosts[1], 64, 0, 0)};
    Adder adders[4];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        cl_float amount = (float)i + 1;
        adders[i] = (Adder){&hosts[i / 3], host_kernel(&hosts[i / 3], STEPS, "", "add")};
        SET(adders[i].kernel, 0, buffers[i / 3]);
        SET(adders[i].kernel, 1, amount);
    }
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, add_often, &adders[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2; i++)
        host_print(&hosts[i], buffers[i]);
    for (int i = 0; i < 4; i++)
        clReleaseKernel(adders[i].kernel);
    host_close(&hosts[0]);
    host_close(&hosts[1]);
}

// Three times add() and square(), and the host writes to x before the last round.
void sequence_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_kernel add = host_kernel(&host, STEPS, "", "add");
    cl_kernel square = host_kernel(&host, STEPS, "", "square");
    cl_mem x = host_ramp(&host, 8, 0, 0), y = host_ramp(&host, 8, 0, 0);
    SET(add, 0, x);
    SET(square, 0, x);
    SET(square, 1, y);
    for (int round = 1; round <= 3; round++) {
        cl_float amount = (float)round;
        if (round == 3)
            CHECK(clEnqueueWriteBuffer(host.queue, x, CL_TRUE, 0, sizeof amount, &(float){100}, 0,
                                       NULL, NULL));
        SET(add, 1, amount);
        host_launch(&host, add, 8);
        host_launch(&host, square, round == 1 ? 4 : 8);
    }
    host_print(&host, y);
    clReleaseMemObject(x);
    clReleaseKernel(add);
    clReleaseKernel(square);
    host_close(&host);
}

// Prints the seconds of a small launch with its arguments, through the loader and, in turn,
// straight to the driver. Processes differ by far more than a layer costs, so one must compare with
// itself.
void launches_scenario(char **arguments) {
    (void)arguments;
    Host host = host_open(0);
    cl_kernel kernel = host_kernel(&host, STEPS, "", "add");
    cl_mem x = host_ramp(&host, 64, 0, 0);
    const cl_icd_dispatch *driver = *(const cl_icd_dispatch **)kernel;
    const cl_icd_dispatch loader = {.clSetKernelArg = clSetKernelArg,
                                    .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel};
    for (int round = 0; round < 2000; round++) {
        const cl_icd_dispatch *calls = round % 4 == 0 || round % 4 == 3 ? &loader : driver;
        double start = now();
        for (int i = 0; i < 200; i++) {
            cl_float amount = (float)i;
            CHECK(calls->clSetKernelArg(kernel, 0, sizeof(cl_mem), &x));
            CHECK(calls->clSetKernelArg(kernel, 1, sizeof amount, &amount));
            CHECK(calls->clEnqueueNDRangeKernel(host.queue, kernel, 1, NULL, &(size_t){64}, NULL, 0,
                                                NULL, NULL));
        }
        CHECK(clFinish(host.queue));
        printf("%s %.4g\n", calls == driver ? "direct" : "layered", (now() - start) / 200);
    }
    clReleaseMemObject(x);
    clReleaseKernel(kernel);
    host_close(&host);
}
