// Scans for GPUs: one group works on each tile. The host totals the tiles, scans those totals in
// the same way, and then scans each tile from the total of those before it.
//
// That reads the elements twice. A single pass is possible if each group waits for those before
// it, but OpenCL does not promise that they ever run, and float results would depend on timing.
//
//   KILN_GROUP   work-items in a group: a power of two
//   KILN_ITEMS   elements for each work-item: a power of two, at most half of KILN_GROUP
#include "group_scan.h"
#include "source.h"

#define KILN_TILE (KILN_GROUP * KILN_ITEMS)

// Global memory is fastest when neighbouring work-items touch neighbouring elements, but a scan
// wants each to own a run of them. So the tile passes through local memory, where a gap after
// every two runs keeps the work-items out of each other's banks.
#define KILN_PADDED(index) ((index) + (index) / (2 * KILN_ITEMS))
#define KILN_EACH_ITEM(k) _Pragma("unroll") for (int k = 0; k < KILN_ITEMS; k++)

// Brings `count` elements into `tile`, filled out with the identity, and totals this item's run.
KILN_ELEMENT kiln_load_tile(global const KILN_ELEMENT *source, ulong first, uint count,
                            KILN_ELEMENT identity, local KILN_ELEMENT *tile KILN_PARAMETERS) {
    int id = get_local_id(0);
    local KILN_ELEMENT *stripe = tile + KILN_PADDED((uint)id);
    first += id;
    if (count == KILN_TILE) { // With no test between them, the loads are all in flight at once.
        KILN_EACH_ITEM(k) stripe[k * KILN_PADDED(KILN_GROUP)] = KILN_READ(first + k * KILN_GROUP);
    } else {
        KILN_EACH_ITEM(k)
        stripe[k * KILN_PADDED(KILN_GROUP)] =
            k * KILN_GROUP + id < count ? KILN_READ(first + k * KILN_GROUP) : identity;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    local KILN_ELEMENT *run = tile + KILN_PADDED((uint)id * KILN_ITEMS);
    KILN_ELEMENT total = run[0];
#pragma unroll
    for (uint k = 1; k < KILN_ITEMS; k++)
        total = kiln_combine(total, run[k]);
    return total;
}

kernel __attribute__((reqd_work_group_size(KILN_GROUP, 1, 1))) void
total_tiles(global KILN_ELEMENT *totals, ulong count, KILN_ELEMENT identity,
            global const KILN_ELEMENT *source KILN_PARAMETERS) {
    local KILN_ELEMENT tile[KILN_PADDED(KILN_TILE)], board[2 * KILN_GROUP];
    ulong first = (ulong)get_group_id(0) * KILN_TILE;
    uint size = min(count - first, (ulong)KILN_TILE);
    kiln_scan_group(kiln_load_tile(source, first, size, identity, tile KILN_ARGUMENTS), board);
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = board[KILN_GROUP - 1];
}

#ifndef KILN_EXPRESSION
// `carries` holds the inclusive scan of the totals. `target` may be `source`.
kernel __attribute__((reqd_work_group_size(KILN_GROUP, 1, 1))) void
scan_tiles(global const KILN_ELEMENT *source, ulong count, KILN_ELEMENT identity,
           global const KILN_ELEMENT *carries, int is_exclusive, global KILN_ELEMENT *target) {
    local KILN_ELEMENT tile[KILN_PADDED(KILN_TILE)], board[2 * KILN_GROUP];
    // Backwards, because the cache still holds the tiles that were totalled last.
    uint number = get_num_groups(0) - 1 - get_group_id(0), id = get_local_id(0);
    ulong first = (ulong)number * KILN_TILE;
    uint size = min(count - first, (ulong)KILN_TILE);
    // The carry stays out of the running total, or small floats would be lost against it.
    KILN_ELEMENT carry = identity, running = identity;
    if (number > 0)
        carry = carries[number - 1];

    kiln_scan_group(kiln_load_tile(source, first, size, identity, tile), board);
    if (id > 0)
        running = board[id - 1];
    local KILN_ELEMENT *run = tile + KILN_PADDED(id * KILN_ITEMS);
    KILN_EACH_ITEM(k) {
        KILN_ELEMENT before = running;
        running = kiln_combine(running, run[k]);
        run[k] = kiln_combine(carry, is_exclusive ? before : running);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    local KILN_ELEMENT *stripe = tile + KILN_PADDED(id);
    target += first + id;
    KILN_EACH_ITEM(k) {
        if (k * KILN_GROUP + id < size)
            target[k * KILN_GROUP] = stripe[k * KILN_PADDED(KILN_GROUP)];
    }
}
#endif
