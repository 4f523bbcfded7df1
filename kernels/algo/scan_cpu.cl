// Scans for CPUs: one work-item walks through each tile. The host totals the tiles, scans those
// totals in the same way, and then scans each tile from the total of those before it.
//
//   KILN_ITEMS   elements in a tile; see also operator.h
#include "operator.h"

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
total_tiles(global const KILN_ELEMENT *source, ulong count, KILN_ELEMENT identity,
            global KILN_ELEMENT *totals) {
    ulong first = get_global_id(0) * KILN_ITEMS, end = min(first + KILN_ITEMS, count);
    KILN_ELEMENT total = identity;
    for (ulong at = first; at < end; at++)
        total = kiln_combine(total, source[at]);
    totals[get_global_id(0)] = total;
}

// `carries` holds the inclusive scan of the totals. `target` may be `source`.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
scan_tiles(global const KILN_ELEMENT *source, ulong count, KILN_ELEMENT identity,
           global const KILN_ELEMENT *carries, int is_exclusive, global KILN_ELEMENT *target) {
    ulong tile = get_global_id(0), first = tile * KILN_ITEMS, end = min(first + KILN_ITEMS, count);
    // The carry stays out of the running total, or small floats would be lost against it.
    KILN_ELEMENT carry = identity, running = identity;
    if (tile > 0)
        carry = carries[tile - 1];
    if (is_exclusive) {
        for (ulong at = first; at < end; at++) {
            KILN_ELEMENT element = source[at];
            target[at] = kiln_combine(carry, running);
            running = kiln_combine(running, element);
        }
    } else {
        for (ulong at = first; at < end; at++) {
            running = kiln_combine(running, source[at]);
            target[at] = kiln_combine(carry, running);
        }
    }
}
