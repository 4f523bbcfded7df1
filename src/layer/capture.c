#include "layer/capture.h"

#include "layer/contents.h"
#include "layer/queues.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// The waiting thread may be the driver's own, in a callback, and the capture may need it.
static const time_t LONGEST_WAIT_SECONDS = 20;

_Atomic bool capture_is_running;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool take_lock(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

void capture_wait(void) {
    if (take_lock())
        pthread_mutex_unlock(&lock);
}

typedef struct Capture {
    const AppKernel *kernel;
    const AppLaunch *launch;
    Conversation conversation;
    bool has_run;
    cl_int status; // Of the launch.
} Capture;

static void put_launch(Capture *capture) {
    Conversation *conversation = &capture->conversation;
    const AppLaunch *launch = capture->launch;
    const AppKernel *kernel = capture->kernel;
    conversation_put_number(conversation, kernel->plan->id);
    conversation_put_number(conversation, launch->number);
    conversation_put_number(conversation, getpid());
    queue_put_device(launch->queue, conversation);
    const size_t *lists[] = {launch->size, launch->group, launch->offset};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        conversation_put(conversation, lists[i],
                         launch->dimensions <= 3 ? launch->dimensions * sizeof(size_t) : 0);
    conversation_put_number(conversation, kernel->uses_svm);
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const Argument *argument = &kernel->arguments[i];
        conversation_put_number(conversation, argument->kind);
        conversation_put_number(conversation, (int64_t)argument->size);
        conversation_put(conversation, argument->kind == ARGUMENT_BYTES ? argument->bytes : NULL,
                         argument->size);
    }
}

// Kiln names objects by the handles that it was sent.
static void *get_handle(Conversation *conversation) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)(intptr_t)conversation_get_number(conversation);
}

static bool describe_memory(Capture *capture, Error *error) {
    MemoryFacts facts;
    if (!contents_describe(get_handle(&capture->conversation), &facts, error))
        return false;
    uint64_t numbers[] = {facts.type,
                          facts.size,
                          (uintptr_t)facts.root,
                          facts.offset,
                          facts.flags & CL_MEM_USE_HOST_PTR ? (uintptr_t)facts.host_pointer : 0,
                          facts.format.image_channel_order,
                          facts.format.image_channel_data_type,
                          facts.shape[0],
                          facts.shape[1],
                          facts.shape[2]};
    conversation_put(&capture->conversation, numbers, sizeof numbers);
    return true;
}

static bool describe_sampler(Capture *capture, Error *error) {
    cl_sampler sampler = get_handle(&capture->conversation);
    static const cl_sampler_info PROPERTIES[] = {
        CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
    uint64_t numbers[3];
    for (size_t i = 0; i < 3; i++) {
        cl_uint value;
        if (!NEXT(error, clGetSamplerInfo, sampler, PROPERTIES[i], sizeof value, &value, NULL))
            return false;
        numbers[i] = value;
    }
    conversation_put(&capture->conversation, numbers, sizeof numbers);
    return true;
}

static bool write_chunk(void *file, const void *bytes, size_t size, Error *error) {
    return fwrite(bytes, 1, size, file) == size || error_set(error, "%s", strerror(errno));
}

// A difference stops the reading without an error.
static bool compare_chunk(void *file, const void *bytes, size_t size, Error *error) {
    char stored[1 << 14];
    for (size_t done = 0, count; done < size; done += count) {
        count = size - done < sizeof stored ? size - done : sizeof stored;
        if (fread(stored, 1, count, file) != count)
            return error_set(error, "its file is truncated");
        if (memcmp(stored, (const char *)bytes + done, count) != 0)
            return false;
    }
    return true;
}

// Goes through a span of memory and a file that Kiln has made, from a position in that.
static bool transfer(Capture *capture, const char *mode, ChunkTaker *take, Error *error) {
    Conversation *conversation = &capture->conversation;
    cl_mem memory = get_handle(conversation);
    size_t offset = (size_t)conversation_get_number(conversation);
    size_t size = (size_t)conversation_get_number(conversation);
    FILE *file = fopen(conversation_get(conversation, NULL), mode);
    if (!file)
        return error_set(error, "%s", strerror(errno));
    fseek(file, conversation_get_number(conversation), SEEK_SET);
    uint64_t is_whole =
        contents_read(capture->launch->queue, memory, offset, size, take, file, error);
    if (fclose(file) != 0)
        error_set(error, "%s", strerror(errno));
    if (!error->message[0])
        conversation_put(conversation, &is_whole, sizeof is_whole);
    return !error->message[0];
}

static bool run(Capture *capture, Error *error) {
    const AppLaunch *launch = capture->launch;
    cl_event event;
    capture->has_run = true;
    capture->status = launch_enqueue(launch, launch->kernel, &event);
    if (!opencl_check(capture->status, "clEnqueueNDRangeKernel", error))
        return false;
    launch_share_event(launch, event);
    bool has_ended = queue_wait(launch->queue, 1, &event, error);
    next.clReleaseEvent(event);
    if (has_ended)
        conversation_put(&capture->conversation, NULL, 0);
    return has_ended;
}

static bool obey(Capture *capture, const char *order, Error *error) {
    if (strcmp(order, "describe_memory") == 0)
        return describe_memory(capture, error);
    if (strcmp(order, "describe_sampler") == 0)
        return describe_sampler(capture, error);
    if (strcmp(order, "save") == 0)
        return transfer(capture, "r+be", write_chunk, error);
    if (strcmp(order, "compare") == 0)
        return transfer(capture, "rbe", compare_chunk, error);
    return !capture->has_run && run(capture, error);
}

cl_int capture_launch(const AppKernel *kernel, const AppLaunch *launch) {
    Capture capture = {.kernel = kernel, .launch = launch};
    Error error = {0};
    // The first wait holds back no other thread, which may be the one to complete a user event.
    bool is_ready = queue_wait(launch->queue, launch->wait_count, launch->waits, &error);
    bool is_locked = is_ready && take_lock();
    if (is_locked) {
        capture_is_running = true;
        queue_wait(launch->queue, launch->wait_count, launch->waits, &error);
    }
    conversation_open(&capture.conversation, "launch");
    conversation_put_text(&capture.conversation, error.message);
    put_launch(&capture);
    // An answer is its results and an empty field, or else an empty field and why it has failed.
    while (conversation_ask(&capture.conversation)) {
        error = (Error){0};
        if (!obey(&capture, conversation_get(&capture.conversation, NULL), &error))
            conversation_put(&capture.conversation, NULL, 0);
        conversation_put_text(&capture.conversation, error.message);
    }
    conversation_close(&capture.conversation);
    if (is_locked) {
        capture_is_running = false;
        pthread_mutex_unlock(&lock);
    }
    return capture.has_run ? capture.status : launch_enqueue(launch, launch->kernel, launch->event);
}
