#include "layer/replacement.h"

#include "layer/conversation.h"
#include "layer/queues.h"
#include "opencl/pocl.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void replacement_release(Replacement *replacement) {
    if (replacement->program)
        next.clReleaseProgram(replacement->program);
    if (replacement->log)
        next.clReleaseMemObject(replacement->log);
    free(replacement->sized);
}

void replacement_report(int64_t plan_id, const Error *error, const char *log) {
    Conversation conversation;
    conversation_open(&conversation, "not_replaced");
    conversation_put_number(&conversation, plan_id);
    conversation_put_text(&conversation, error->message);
    conversation_put_text(&conversation, log);
    conversation_ask(&conversation);
    conversation_close(&conversation);
}

static char *read_log(cl_program program, cl_device_id device) {
    size_t size = 0;
    next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log)
        next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

static void apply_pocl_workarounds(cl_device_id device) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    cl_platform_id platform;
    pthread_mutex_lock(&lock);
    if (QUERY(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, &platform))
        pocl_keep_back_edges_uniform(platform);
    pthread_mutex_unlock(&lock);
}

static bool build(Replacement *made, Conversation *answer, cl_context context, cl_device_id device,
                  Error *error) {
    size_t size;
    const char *code = conversation_get(answer, &size), *options = conversation_get(answer, NULL);
    bool is_spirv = conversation_get_number(answer);
    if (conversation_get_number(answer))
        apply_pocl_workarounds(device);
    cl_int status;
    made->program = is_spirv ? next.clCreateProgramWithIL(context, code, size, &status)
                             : next.clCreateProgramWithSource(context, 1, &code, &size, &status);
    return opencl_check(status, "creating the program", error) &&
           NEXT(error, clBuildProgram, made->program, 0, NULL, options, NULL, NULL);
}

static bool make_log(Replacement *made, Conversation *answer, cl_context context, Error *error) {
    made->log_size = (size_t)conversation_get_number(answer);
    if (made->log_size == 0)
        return true;
    made->shared_log = conversation_get_shared(answer);
    made->sized = strdup(conversation_get(answer, NULL));
    if (!made->shared_log || !made->sized)
        return error_set(error, "there is no memory for the log of its checks");
    cl_int status;
    made->log = next.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, made->log_size, made->shared_log,
                                    &status);
    return opencl_check(status, "clCreateBuffer", error);
}

void replacement_update(Replacement *replacement, int64_t plan_id, cl_command_queue queue) {
    cl_context context;
    cl_device_id device;
    if (!QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, &context) ||
        !QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, &device))
        return;
    Conversation conversation;
    conversation_open(&conversation, "replacement");
    conversation_put_number(&conversation, plan_id);
    queue_put_device(queue, &conversation);
    conversation_ask(&conversation);
    Replacement made = {.version = replacement->version};
    Error error;
    bool is_offered = conversation_get_number(&conversation);
    bool is_made = is_offered && build(&made, &conversation, context, device, &error) &&
                   make_log(&made, &conversation, context, &error);
    conversation_close(&conversation);
    if (is_offered && !is_made) {
        char *log = made.program ? read_log(made.program, device) : NULL;
        replacement_report(plan_id, &error, log);
        free(log);
    }
    replacement_release(is_made ? replacement : &made);
    if (is_made)
        *replacement = made;
}
