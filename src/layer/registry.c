#include "layer/registry.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    RECENT_BITS = 5
};

typedef struct Recent {
    const void *handle;
    Tracked *tracked;
    uint64_t generation;
} Recent;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static size_t count;
static _Atomic uint64_t generation = 1; // Changes whenever a handle loses its state.
static _Thread_local Recent recent[1 << RECENT_BITS];

static int compare_handles(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const Tracked *)a)->handle;
    uintptr_t second = (uintptr_t)((const Tracked *)b)->handle;
    return (first > second) - (first < second);
}

static Tracked *look_up(const void *handle) {
    Tracked **node = tfind(&(Tracked){.handle = handle}, &tree, compare_handles);
    return node ? *node : NULL;
}

static void forget(const Tracked *tracked) {
    tdelete(tracked, &tree, compare_handles);
    count--;
    generation++;
}

void registry_add(Tracked *tracked) {
    tracked->references = 1;
    pthread_mutex_lock(&lock);
    Tracked *stale = look_up(tracked->handle);
    if (stale)
        forget(stale);
    count += tsearch(tracked, &tree, compare_handles) != NULL;
    pthread_mutex_unlock(&lock);
    if (stale)
        stale->destroy(stale);
}

void *registry_find(const void *handle) {
    Recent *entry = &recent[(uint64_t)(uintptr_t)handle * 0x9E3779B97F4A7C15 >> (64 - RECENT_BITS)];
    if (entry->handle == handle && entry->generation == generation)
        return entry->tracked;
    pthread_mutex_lock(&lock);
    Tracked *tracked = look_up(handle);
    *entry = (Recent){handle, tracked, tracked ? generation : 0};
    pthread_mutex_unlock(&lock);
    return tracked;
}

bool registry_retain_kind(const void *handle, void (*destroy)(Tracked *tracked)) {
    pthread_mutex_lock(&lock);
    Tracked *tracked = look_up(handle);
    bool is_retained = tracked && (!destroy || tracked->destroy == destroy);
    if (is_retained)
        tracked->references++;
    pthread_mutex_unlock(&lock);
    return is_retained;
}

void registry_retain(const void *handle) {
    registry_retain_kind(handle, NULL);
}

void registry_release(const void *handle) {
    pthread_mutex_lock(&lock);
    Tracked *tracked = look_up(handle);
    tracked = tracked && --tracked->references == 0 ? tracked : NULL;
    if (tracked)
        forget(tracked);
    pthread_mutex_unlock(&lock);
    if (tracked)
        tracked->destroy(tracked);
}

// twalk passes no argument, so these are guarded by the lock.
static Tracked **gathered;
static void (*gathered_kind)(Tracked *tracked);

static void gather(const void *node, VISIT visit, int depth) {
    (void)depth;
    Tracked *tracked = *(Tracked *const *)node;
    if ((visit == leaf || visit == postorder) && tracked->destroy == gathered_kind) {
        tracked->references++;
        *gathered++ = tracked;
    }
}

Tracked **registry_retain_all(void (*destroy)(Tracked *tracked)) {
    pthread_mutex_lock(&lock);
    Tracked **list = gathered = calloc(count + 1, sizeof(Tracked *));
    gathered_kind = destroy;
    if (list)
        twalk(tree, gather);
    pthread_mutex_unlock(&lock);
    return list;
}
