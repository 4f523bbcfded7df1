// A library of its own, which makes PoCL pass for a GPU.
// SHIM_LOSE=KERNEL: that kernel loses the device, so that every later call fails with SHIM_STATUS.
// SHIM_BREAK=main: overflows the main thread's stack after a build. exit: exits during one.
// SHIM_EVENTS=FILE: at exit, how many launches asked for an event.
#include "shim.h"

#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool is_lost;
static long events;

static cl_int lost_status(void) {
    const char *status = getenv("SHIM_STATUS");
    return status ? (cl_int)strtol(status, NULL, 10) : CL_OUT_OF_RESOURCES;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *needed) {
    cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, needed);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

static bool breaks(const char *how) {
    const char *wanted = getenv("SHIM_BREAK");
    return wanted && strcmp(wanted, how) == 0;
}

static int recurse(const volatile int *outer) { // NOLINT(misc-no-recursion)
    volatile int depth = *outer + 1;
    return depth > 0 ? recurse(&depth) + depth : 0;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void *value,
                                size_t *needed) {
    return breaks("main")
               ? recurse(&(volatile int){0})
               : REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, needed);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
    if (breaks("exit"))
        exit(1);
    return REAL(clCreateKernel)(program, name, status);
}

static bool loses_device(cl_kernel kernel) {
    const char *fatal = getenv("SHIM_LOSE");
    char name[64] = "";
    return fatal && !clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL) &&
           strcmp(name, fatal) == 0;
}

#define WAITS cl_uint n, const cl_event *list, cl_event *event

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *size, const size_t *group,
                              WAITS) {
    if (is_lost)
        return lost_status();
    events += event != NULL;
    cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, size, group, n,
                                                 list, event);
    is_lost = loses_device(kernel);
    return status;
}

#define LOSABLE(name, parameters, arguments)                                                       \
    cl_int name parameters {                                                                       \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                           \
        return is_lost ? lost_status() : REAL(name) arguments;                                     \
    }

// clang-format off
LOSABLE(clFinish, (cl_command_queue q), (q))
LOSABLE(clFlush, (cl_command_queue q), (q))
LOSABLE(clWaitForEvents, (cl_uint n, const cl_event *list), (n, list))
LOSABLE(clEnqueueMarkerWithWaitList, (cl_command_queue q, WAITS), (q, n, list, event))
LOSABLE(clGetEventInfo, (cl_event e, cl_event_info i, size_t s, void *v, size_t *r),
        (e, i, s, v, r))
LOSABLE(clEnqueueReadBuffer,
        (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t s, void *p, WAITS),
        (q, m, b, o, s, p, n, list, event))
// clang-format on

__attribute__((destructor)) static void write_events(void) {
    const char *path = getenv("SHIM_EVENTS");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%ld\n", events);
        fclose(file);
    }
}
