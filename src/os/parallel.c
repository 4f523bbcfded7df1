#include "os/parallel.h"

#include "os/task.h"

#include <sched.h>
#include <sys/param.h>

enum {
    MAX_THREADS = 16 // More would wait for memory.
};

typedef struct Loop {
    ParallelFunction *function;
    void *data;
    size_t count;
    _Atomic size_t next;
} Loop;

size_t parallel_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void work(void *data) {
    Loop *loop = data;
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->function(loop->data, index);
}

void parallel_for(size_t count, ParallelFunction *function, void *data) {
    Loop loop = {function, data, count, 0};
    Task helpers[MAX_THREADS];
    size_t threads = MIN(count, count > 1 ? parallel_cores() : 1);
    threads = MIN(threads, MAX_THREADS);
    for (size_t i = 1; i < threads; i++)
        task_start(&helpers[i], work, &loop);
    work(&loop);
    for (size_t i = 1; i < threads; i++)
        task_join(&helpers[i]);
}
