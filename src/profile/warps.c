#include "profile/warps.h"

#include <sys/param.h>

#define FINISHED UINT32_MAX

typedef struct Warp {
    unsigned count;
    bool is_cut;
    const uint32_t *next[MAX_LANES], *ends[MAX_LANES];
    uint32_t orders[MAX_LANES]; // Of the next events.
} Warp;

static uint32_t site_of(uint32_t word) {
    return word & ((1U << SITE_BITS) - 1);
}

static void look_ahead(const Warps *warps, Warp *warp, unsigned lane) {
    bool is_full = warp->ends[lane] - warp->next[lane] <= 2;
    uint32_t site = is_full ? 0 : site_of(*warp->next[lane]);
    uint32_t order = site <= warps->site_count ? warps->sites[site].order : 0;
    warp->orders[lane] = order ? order : FINISHED;
    warp->is_cut |= is_full;
}

static void add_lane(const Warps *warps, Request *request, const uint32_t *event, unsigned lane) {
    uint64_t object = event[0] >> SITE_BITS & ((1U << OBJECT_BITS) - 1);
    uint64_t offset = (uint64_t)(event[0] >> (SITE_BITS + OBJECT_BITS)) << 32 | event[1];
    request->lanes[request->count] = (uint8_t)lane;
    request->addresses[request->count++] =
        (object << OFFSET_BITS) + offset + warps->objects[object].offset;
}

static void add_request(Warps *warps, WarpSite *site, Request *request) {
    uint64_t object = request->addresses[0] >> OFFSET_BITS & ((1U << OBJECT_BITS) - 1);
    MemoryKind memory = object ? warps->objects[object].memory : site->memory;
    request->size = MAX(site->size, 1);
    request->is_local = memory == MEMORY_LOCAL;
    request->is_write = site->is_write;
    request->is_atomic = site->is_atomic;
    if (site->example && request->count > site->example->count)
        *site->example = *request;
    if (memory != MEMORY_NONE)
        requests_add(&site->totals, request, &warps->cache);
}

// Returns false at the warp's end.
static bool run_step(Warps *warps, Warp *warp) {
    uint32_t first = FINISHED;
    for (unsigned lane = 0; lane < warp->count; lane++)
        first = MIN(first, warp->orders[lane]);
    if (first == FINISHED || warp->is_cut)
        return false;
    WarpSite *site = NULL;
    Request request;
    request.count = 0;
    for (unsigned lane = 0; lane < warp->count; lane++) {
        if (warp->orders[lane] != first)
            continue;
        site = site ? site : &warps->sites[site_of(*warp->next[lane])];
        site->lanes++;
        if (site->memory)
            add_lane(warps, &request, warp->next[lane], lane);
        warp->next[lane] += site->memory ? 2 : 1;
        look_ahead(warps, warp, lane);
    }
    if (site)
        site->steps++;
    if (request.count)
        add_request(warps, site, &request);
    return true;
}

bool warps_add_group(Warps *warps, const uint32_t *words, size_t items, size_t capacity) {
    bool is_whole = true;
    warps->cache.group++;
    for (size_t first = 0; first < items; first += warps->width) {
        Warp warp = {.count = (unsigned)MIN(items - first, warps->width)};
        for (unsigned lane = 0; lane < warp.count; lane++) {
            warp.next[lane] = words + (first + lane) * capacity;
            warp.ends[lane] = warp.next[lane] + capacity;
            look_ahead(warps, &warp, lane);
        }
        while (run_step(warps, &warp))
            continue;
        is_whole &= !warp.is_cut;
    }
    return is_whole;
}
