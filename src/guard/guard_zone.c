#include "guard/guard_zone.h"

#include <stdlib.h>
#include <sys/param.h>

// Padding past the canaries takes the rest of a stray row, which would harm another buffer.
static const size_t MAX_MARGIN = (size_t)256 << 10;

GuardMode guard_mode;
GuardZone *guard_zones;

static size_t round_up(size_t size, size_t step) {
    return (size + step - 1) / step * step;
}

// Roots differ, or copying one's canaries over another's would not show. As floats they are near
// -3e-16: a stray read does little, and almost any sum or product changes them.
const unsigned char *guard_zone_canary(uint64_t root_serial, size_t offset) {
    enum {
        PATTERNS = 15
    };
    static unsigned char patterns[PATTERNS][CANARY_BYTES + 4];
    unsigned which = root_serial % PATTERNS;
    unsigned char *pattern = patterns[which];
    if (!pattern[0])
        for (size_t i = 0; i < sizeof *patterns; i++)
            pattern[i] = (unsigned char)(i % 4 == 3 ? 0xA4 + which % 3 : 0x91 + 5 * which + i % 4);
    return pattern + offset % 4;
}

size_t guard_zone_plan(GuardZone *zone, const Context *context, size_t size, Placement placement,
                       uint64_t root_serial) {
    // A simulator finds overruns itself, and padding would hide them.
    if (context->is_simulator || size > SIZE_MAX / 2)
        return 0;
    size_t alignment = context->limits.alignment, padded = round_up(size ? size : 1, alignment);
    size_t total = round_up(padded, guard_page_size()), start = total - padded;
    *zone = (GuardZone){0};
    if (guard_mode == GUARD_ON && context->is_cpu && placement != PLACE_SVM)
        zone->pages = guard_pages_create(total, root_serial);
    if (!zone->pages) {
        start = round_up(round_up(MIN(padded, MAX_MARGIN), CANARY_BYTES), alignment);
        total = start + padded + start;
    }
    size_t before = MIN(start, CANARY_BYTES);
    zone->buffer = (Span){start, size};
    zone->canaries[BEFORE] = (Span){start - before, before};
    zone->canaries[AFTER] = (Span){start + size, MIN(total - start - size, CANARY_BYTES)};
    return total;
}

static void CL_CALLBACK free_pages(cl_mem handle, void *pages) {
    (void)handle;
    guard_pages_destroy(pages);
}

bool guard_zone_attach(const GuardZone *plan, Memory *root, Error *error) {
    // Commands that are still queued keep the handle, and so the pages, past the root's release.
    if (plan->pages &&
        !OPENCL(error, clSetMemObjectDestructorCallback, root->handle, free_pages, plan->pages)) {
        guard_pages_destroy(plan->pages);
        return false;
    }
    GuardZone *zone = allocate(sizeof *zone, error);
    if (!zone)
        return false;
    *zone = *plan;
    zone->root = root;
    zone->next = guard_zones;
    zone->link = &guard_zones;
    if (zone->next)
        zone->next->link = &zone->next;
    root->zone = guard_zones = zone;
    return guard_zone_rearm(zone, error);
}

void guard_zone_detach(GuardZone *zone) {
    *zone->link = zone->next;
    if (zone->next)
        zone->next->link = zone->link;
    free(zone);
}

bool guard_zone_rearm(GuardZone *zone, Error *error) {
    Queue *queue = &zone->root->context->default_queue;
    if (zone->pages)
        guard_pages_rearm(zone->pages);
    for (Side side = BEFORE; side <= AFTER; side++) {
        Span span = zone->canaries[side];
        if (span.size &&
            !(queue_admit(queue, error) &&
              OPENCL(error, clEnqueueWriteBuffer, queue->handle, zone->root->handle, CL_FALSE,
                     span.offset, span.size, guard_zone_canary(zone->root->serial, span.offset), 0,
                     NULL, NULL)))
            return false;
    }
    return true;
}
