// Scans for CPUs: one work-item walks through each tile. The host totals the tiles, scans those
// totals in the same way, and then scans each tile from the total of those before it.
//
//   KILN_ITEMS   elements in a tile: a power of two; see also operator.h and source.h
#include "operator.h"
#include "source.h"

void kiln_combine_pairs(KILN_ELEMENT *restrict to, const KILN_ELEMENT *restrict from, uint count) {
#pragma clang loop vectorize(enable)
    for (ulong at = 0; at < count; at++)
        to[at] = kiln_combine(from[2 * at], from[2 * at + 1]);
}

// Combines neighbours, then neighbouring pairs, and so on. That keeps the order, and the steps of
// one level do not wait for each other, so they can be vectorised.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
total_tiles(global KILN_ELEMENT *totals, ulong count, KILN_ELEMENT identity,
            global const KILN_ELEMENT *source KILN_PARAMETERS) {
    ulong first = get_global_id(0) * KILN_ITEMS;
    uint size = min(count - first, (ulong)KILN_ITEMS);
    KILN_ELEMENT tree[2 * KILN_ITEMS], *leaves = tree + KILN_ITEMS;
#ifdef KILN_EXPRESSION
    for (uint done = 0; !source && done < size; done += KILN_RUN)
        kiln_evaluate_run(leaves + done, first + done,
                          min(size - done, (uint)KILN_RUN) KILN_ARGUMENTS);
#endif
    for (ulong at = 0; source && at < size; at++)
        leaves[at] = source[first + at];
    for (uint at = size; at < KILN_ITEMS; at++)
        leaves[at] = identity;
    for (uint level = KILN_ITEMS / 2; level > 0; level /= 2)
        kiln_combine_pairs(tree + level, tree + 2 * level, level);
    totals[get_global_id(0)] = tree[1];
}

#ifndef KILN_EXPRESSION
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
#endif
