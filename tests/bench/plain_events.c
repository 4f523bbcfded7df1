// Times a kernel by its events, as a C programmer would.
//   plain_events SOURCE ITEMS TURNS LAUNCHES
#include "common.h"

static int compare(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static cl_ulong time_of(cl_event event, cl_profiling_info moment) {
    cl_ulong nanoseconds;
    CHECK(clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL));
    return nanoseconds;
}

int main(int count, char **words) {
    enum {
        MOST_LAUNCHES = 4096
    };
    static cl_event events[MOST_LAUNCHES];
    static double seconds[MOST_LAUNCHES];
    if (count != 5)
        return 2;
    size_t items = strtoul(words[2], NULL, 10), group = 64;
    cl_int turns = (cl_int)strtol(words[3], NULL, 10), status;
    long launches = strtol(words[4], NULL, 10);
    if (launches < 1 || launches > MOST_LAUNCHES)
        return 2;

    Setup setup = set_up(0, 0);
    cl_command_queue queue =
        clCreateCommandQueue(setup.context, setup.device, CL_QUEUE_PROFILING_ENABLE, &status);
    CHECK(status);
    cl_kernel kernel = build(&setup, words[1], "spin");
    cl_mem out = make_buffer(&setup, 0, items * sizeof(cl_float), NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    CHECK(clSetKernelArg(kernel, 1, sizeof turns, &turns));
    for (long i = 0; i < launches; i++)
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, &events[i]));
    CHECK(clFinish(queue));
    for (long i = 0; i < launches; i++) {
        cl_ulong start = time_of(events[i], CL_PROFILING_COMMAND_START);
        seconds[i] = (double)(time_of(events[i], CL_PROFILING_COMMAND_END) - start) * 1e-9;
        CHECK(clReleaseEvent(events[i]));
    }
    qsort(seconds, (size_t)launches, sizeof *seconds, compare);
    printf("median %.9g\n", seconds[launches / 2]);
    return 0;
}
