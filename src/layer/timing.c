#include "layer/timing.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    BIN_BITS = 7, // 128 bins for each power of two, so a median is within 0.4%.
    OCTAVES = 44,
    BATCH = 64,
    // An event makes a short launch three times as slow on NVIDIA. So of a kernel that has been
    // launched often, and is short, only one launch in 2^SAMPLE_BITS gets one.
    EXACT_LAUNCHES = 5000,
    SHORT_NANOSECONDS = 1000000,
    SAMPLE_BITS = 9,
};

typedef struct TimedRange {
    uint64_t items, dimensions, size[3], group[3];
} TimedRange;

// A file that lua/kiln/features/capture/list.lua reads.
struct Timing {
    _Atomic int64_t launches, first_number;
    _Atomic int64_t weight, nanoseconds,
        is_sampled; // A time counts for as many launches as its weight.
    TimedRange smallest, largest;
    _Atomic int64_t bins[OCTAVES << BIN_BITS];
};

typedef struct Pending {
    STAILQ_ENTRY(Pending) link;
    cl_event event;
    Timing *timing;
    int64_t weight;
} Pending;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static STAILQ_HEAD(PendingList, Pending) pending = STAILQ_HEAD_INITIALIZER(pending);
static size_t pending_count, due_count = BATCH;
static pid_t owner; // A forked child must not touch its parent's events.

static void add_time(Timing *timing, uint64_t nanoseconds, int64_t weight) {
    int octave = 63 - __builtin_clzll(nanoseconds | 1);
    if (octave >= OCTAVES)
        return;
    uint64_t fraction = (nanoseconds << BIN_BITS >> octave) & ((1 << BIN_BITS) - 1);
    timing->bins[((uint64_t)octave << BIN_BITS) + fraction] += weight;
    timing->nanoseconds += (int64_t)nanoseconds * weight;
    timing->weight += weight;
}

static bool take_time(const Pending *launch) {
    cl_int state = CL_COMPLETE;
    cl_ulong start, end;
    if (QUERY(clGetEventInfo, launch->event, CL_EVENT_COMMAND_EXECUTION_STATUS, &state) &&
        state > CL_COMPLETE)
        return false;
    if (QUERY(clGetEventProfilingInfo, launch->event, CL_PROFILING_COMMAND_START, &start) &&
        QUERY(clGetEventProfilingInfo, launch->event, CL_PROFILING_COMMAND_END, &end))
        add_time(launch->timing, end - start, launch->weight);
    next.clReleaseEvent(launch->event);
    return true;
}

// Takes the times of the launches that have ended, up to a batch of those that have not. Callbacks
// would do that too, but may come after the application has exited.
static void collect(void) {
    struct PendingList taken = STAILQ_HEAD_INITIALIZER(taken), kept = STAILQ_HEAD_INITIALIZER(kept);
    pthread_mutex_lock(&lock);
    STAILQ_CONCAT(&taken, &pending);
    pthread_mutex_unlock(&lock);
    size_t ended = 0;
    for (size_t running = 0; running < BATCH && !STAILQ_EMPTY(&taken);) {
        Pending *launch = STAILQ_FIRST(&taken);
        STAILQ_REMOVE_HEAD(&taken, link);
        if (take_time(launch)) {
            free(launch);
            ended++;
        } else {
            STAILQ_INSERT_TAIL(&kept, launch, link);
            running++;
        }
    }
    STAILQ_CONCAT(&kept, &taken);
    pthread_mutex_lock(&lock);
    STAILQ_CONCAT(&kept, &pending);
    STAILQ_CONCAT(&pending, &kept);
    pending_count -= ended;
    due_count = 2 * pending_count + BATCH;
    pthread_mutex_unlock(&lock);
}

void timing_stop(void) {
    if (getpid() == owner)
        collect();
    owner = -1;
}

static void note_range(Timing *timing, const AppLaunch *launch) {
    TimedRange range = {.items = 1, .dimensions = launch->dimensions};
    for (cl_uint axis = 0; axis < launch->dimensions && axis < 3; axis++) {
        range.size[axis] = launch->size ? launch->size[axis] : 0;
        range.group[axis] = launch->group ? launch->group[axis] : 0;
        range.items *= range.size[axis];
    }
    if (timing->smallest.dimensions && range.items >= timing->smallest.items &&
        range.items <= timing->largest.items)
        return;
    pthread_mutex_lock(&lock);
    if (!timing->smallest.dimensions || range.items < timing->smallest.items)
        timing->smallest = range;
    if (!timing->largest.dimensions || range.items > timing->largest.items)
        timing->largest = range;
    pthread_mutex_unlock(&lock);
}

// How many launches this one is to stand for; 0 if it is not to be timed.
static int64_t choose_weight(Timing *timing, const AppLaunch *launch) {
    if (launch->event || timing->launches < EXACT_LAUNCHES ||
        timing->nanoseconds >= timing->weight * SHORT_NANOSECONDS)
        return 1;
    if (!timing->is_sampled)
        timing->is_sampled = true;
    // Scattered, so that it cannot fall into step with a loop of the application.
    return (uint64_t)launch->number * 0x9E3779B97F4A7C15 >> (64 - SAMPLE_BITS) ? 0
                                                                               : 1 << SAMPLE_BITS;
}

static void add_pending(Pending *entry) {
    pthread_mutex_lock(&lock);
    if (!owner) { // Now that the driver is loaded, so that it runs before the driver's own.
        owner = getpid();
        atexit(timing_stop);
    }
    STAILQ_INSERT_TAIL(&pending, entry, link);
    bool is_due = ++pending_count >= due_count;
    pthread_mutex_unlock(&lock);
    if (is_due)
        collect();
}

cl_int timing_launch(Timing *timing, const AppLaunch *launch) {
    int64_t weight = choose_weight(timing, launch);
    Pending *entry = weight ? malloc(sizeof *entry) : NULL;
    if (entry)
        *entry = (Pending){.timing = timing, .weight = weight};
    cl_int status = launch_enqueue(launch, launch->kernel, entry ? &entry->event : launch->event);
    if (status != CL_SUCCESS) {
        free(entry);
        return status;
    }
    if (timing->launches++ == 0)
        timing->first_number = launch->number;
    note_range(timing, launch);
    if (entry) {
        launch_share_event(launch, entry->event);
        add_pending(entry);
    }
    return status;
}

// These three cover an application that then crashes, or ends with _exit.
static cl_int finish(cl_command_queue queue) {
    cl_int status = next.clFinish(queue);
    collect();
    return status;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
    cl_int status = next.clWaitForEvents(count, events);
    collect();
    return status;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *bytes, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    cl_int status = next.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, bytes, wait_count,
                                             waits, event);
    if (blocks)
        collect();
    return status;
}

void timing_install(cl_icd_dispatch *dispatch) {
    dispatch->clFinish = finish;
    dispatch->clWaitForEvents = wait_for_events;
    dispatch->clEnqueueReadBuffer = read_buffer;
}
