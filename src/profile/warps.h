// Replays the logs of a work-group's work-items as the warps of a GPU would run them. At each step
// the lanes whose next event comes first in the program run together, and the others wait. So lanes
// that have parted meet again after the branch, the loop or the call.
#pragma once

#include "profile/requests.h"

#include <stddef.h>

// The first word of an event: see kernels/checks/counts.h.
enum {
    SITE_BITS = 16,
    OBJECT_BITS = 10,
};

typedef enum MemoryKind {
    MEMORY_NONE, // Of a site, it is no access. Of an object, it has no sectors and no banks.
    MEMORY_GLOBAL,
    MEMORY_LOCAL,
} MemoryKind;

typedef struct WarpSite {
    uint32_t order;    // From 1; 0 if it has no events.
    MemoryKind memory; // If its object is unknown.
    unsigned size;
    bool is_write, is_atomic;

    uint64_t steps, lanes; // How often a warp ran it, and the sum of the active lanes.
    RequestTotals totals;
    Request *example; // If not NULL, gets the first of the requests with the most lanes.
} WarpSite;

typedef struct WarpObject {
    MemoryKind memory;
    uint64_t offset; // In its allocation.
} WarpObject;

typedef struct Warps {
    unsigned width;
    size_t site_count;
    WarpSite *sites;                      // From 1.
    WarpObject objects[1 << OBJECT_BITS]; // Likewise.
    SectorCache cache;
} Warps;

// Each work-item has `capacity` words, and its events end at a zero. Returns false if one has
// filled them; its warp is followed only that far.
bool warps_add_group(Warps *warps, const uint32_t *words, size_t items, size_t capacity);
