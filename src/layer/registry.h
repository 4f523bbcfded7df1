// The layer's state for the application's objects, by handle. It counts references itself, because
// a driver's counts include its own. No function here calls a driver or Kiln under its lock.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The first member of each kind of state.
typedef struct Tracked {
    const void *handle;
    unsigned references;
    void (*destroy)(struct Tracked *tracked); // Frees it.
} Tracked;

// With one reference. It takes the place of any state that the handle had.
void registry_add(Tracked *tracked);

// NULL for an unknown handle. It takes no lock if this thread has asked for the handle lately.
void *registry_find(const void *handle);

// Both ignore an unknown handle.
void registry_retain(const void *handle);
void registry_release(const void *handle);

// Retains it only if its state has this `destroy`. The handle may be any bits.
bool registry_retain_kind(const void *handle, void (*destroy)(Tracked *tracked));

// Retains all state that has this `destroy`. The caller frees the list, which ends with NULL.
Tracked **registry_retain_all(void (*destroy)(Tracked *tracked));
