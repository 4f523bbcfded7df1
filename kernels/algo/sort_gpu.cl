// One pass of a radix sort for GPUs, where each group has one tile of the keys.
// `count_digits` fills a table with a row for each digit and a column for each tile. Its exclusive
// scan, row after row, tells `move_keys` where each tile's keys with each digit begin. With
// FEW_TILES the table has a row for each tile, and `move_keys` adds it up itself, which takes less
// time than launching a scan.
//
//   GROUP    work-items in a group: a power of two, and at least RADIX and 32
//   ITEMS    keys for each work-item: at least 32 bytes of WIDEST
//   WIDEST   the wider of KEY and VALUE; see also digits.h and warp.h
#define KILN_GROUP GROUP
#define KILN_ELEMENT uint
#define KILN_OPERATOR a + b
#include "digits.h"
#include "group_scan.h"
#include "sort_copy.h"
#include "warp.h"

#define TILE (GROUP * ITEMS)
#define WARPS (GROUP / WARP)
#define EACH_ITEM(k) _Pragma("unroll") for (uint k = 0; k < ITEMS; k++)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void count_digits(global const void *keys,
                                                                            ulong count, KEY flip,
                                                                            uint shift, uint mask,
                                                                            global INDEX *table) {
    local uint counts[RADIX];
    // Backwards, so that the cache holds the first tiles when `move_keys` starts.
    uint id = get_local_id(0), tile = get_num_groups(0) - 1 - get_group_id(0);
    ulong first = (ulong)tile * TILE;
    uint size = min(count - first, (ulong)TILE);
    global const KEY *own_keys = KEYS(keys) + first + id;
    KEY own[ITEMS]; // Loaded first, so that the loads are all in flight at once.
    EACH_ITEM(k) own[k] = k * GROUP + id < size ? own_keys[k * GROUP] : 0;
    if (id < RADIX)
        counts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    EACH_ITEM(k) {
        if (k * GROUP + id < size)
            atomic_inc(counts + DIGIT(own[k]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (id < RADIX)
        table[FEW_TILES ? tile * RADIX + id : id * get_num_groups(0) + tile] = counts[id];
}

// Where the tile's keys begin whose digit is the work-item's number.
INDEX find_destination(global const INDEX *table, local uint *scan_board) {
    uint id = get_local_id(0), tiles = id < RADIX ? get_num_groups(0) : 0;
#if FEW_TILES
    uint total = 0, earlier = 0;
#pragma unroll 16
    for (uint tile = 0; tile < tiles; tile++) {
        uint held = table[tile * RADIX + id];
        total += held;
        earlier += tile < get_group_id(0) ? held : 0;
    }
    kiln_scan_group(total, scan_board);
    return scan_board[id] - total + earlier;
#else
    return tiles > 0 ? table[id * tiles + get_group_id(0)] : 0;
#endif
}

// How many keys with this digit the warp has had before this one. Counts it in `seen`.
uint rank_in_warp(uint digit, local uint *seen, local uint *board) {
    uint before = seen[digit];
    uint peers = warp_match(digit, board);
    uint earlier_peers = popcount(peers & ((1u << get_local_id(0) % WARP) - 1));
    if (earlier_peers == 0)
        seen[digit] = before + popcount(peers);
    warp_sync();
    return before + earlier_peers;
}

// Sorts the tile by its digits in local memory first. Keys with the same digit then leave side by
// side, where they would otherwise each cost a memory transaction of their own.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
move_keys(global const void *keys, ulong count, KEY flip, uint shift, uint mask,
          global const INDEX *table, global void *moved_keys, global const void *values,
          global void *moved_values) {
    local WIDEST sorted[TILE];
    local uint seen[WARPS][RADIX], scan_board[2 * GROUP];
    local INDEX shifts[RADIX]; // From a place in `sorted` to one in `moved_keys`, by digit.

    uint id = get_local_id(0), warp = id / WARP, lane = id % WARP;
    ulong first = (ulong)get_group_id(0) * TILE;
    uint size = min(count - first, (ulong)TILE);
    // A warp takes consecutive keys, 32 at a time, so that ranking them in turn keeps their order.
    uint own_first = warp * WARP * ITEMS + lane, ranks[ITEMS];
    global const KEY *own_keys = KEYS(keys) + first + own_first;
    KEY own[ITEMS];
    EACH_ITEM(k) own[k] = own_first + k * WARP < size ? own_keys[k * WARP] : last_key(flip);
    // Work-item `id` also does the bookkeeping for digit `id`.
    INDEX destination = find_destination(table, scan_board);

    local uint *match_board = (local uint *)sorted + warp * RADIX; // Not yet needed for keys.
    for (uint turn = 0; turn < RADIX / WARP; turn++) {
        seen[warp][turn * WARP + lane] = 0;
#ifndef NVIDIA
        match_board[turn * WARP + lane] = 0;
#endif
    }
    warp_sync();
    EACH_ITEM(k) ranks[k] = rank_in_warp(DIGIT(own[k]), seen[warp], match_board);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Turn the counts into the place in the tile where each warp's keys with each digit begin.
    uint total = 0;
    if (id < RADIX)
        for (uint other = 0; other < WARPS; other++)
            total += seen[other][id];
    kiln_scan_group(total, scan_board);
    if (id < RADIX) {
        uint place = scan_board[id] - total;
        shifts[id] = destination - place;
        for (uint other = 0; other < WARPS; other++) {
            uint held = seen[other][id];
            seen[other][id] = place;
            place += held;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    EACH_ITEM(k) {
        ranks[k] += seen[warp][DIGIT(own[k])];
        sorted[ranks[k]] = own[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    INDEX places[ITEMS];
    EACH_ITEM(k) {
        uint at = k * GROUP + id;
        KEY key = sorted[at];
        places[k] = shifts[DIGIT(key)] + at;
        if (at < size)
            KEYS(moved_keys)[places[k]] = key;
    }

#ifdef VALUE // The values take the same way.
    global const VALUE *own_values = VALUES(values) + first + own_first;
    VALUE carried[ITEMS];
    EACH_ITEM(k) carried[k] = own_first + k * WARP < size ? own_values[k * WARP] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM(k) sorted[ranks[k]] = carried[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM(k) {
        if (k * GROUP + id < size)
            VALUES(moved_values)[places[k]] = sorted[k * GROUP + id];
    }
#endif
}

// Sorts a few keys in one pass, by counting those that go before each. A group places WARP keys,
// and its warps share the work of comparing them with the others.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
rank_keys(global const void *keys, uint count, KEY flip, KEY mask, global void *moved_keys,
          global const void *values, global void *moved_values) {
    local KEY others[TILE];
    local uint ranks[WARP];
    uint id = get_local_id(0), own = get_group_id(0) * WARP + id % WARP, rank = 0;
    KEY key = own < count ? KEYS(keys)[own] : 0, bits = ORDERED(key, flip) & mask;
    if (id < WARP)
        ranks[id] = 0;
    for (uint first = 0; first < count; first += TILE) {
        EACH_ITEM(k) {
            uint at = first + k * GROUP + id;
            KEY other = at < count ? KEYS(keys)[at] : last_key(flip);
            others[k * GROUP + id] = ORDERED(other, flip) & mask;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint at = id - id % WARP; at < TILE && first + at < count; at += GROUP) {
#pragma unroll
            for (uint k = 0; k < WARP; k++)
                rank += first + at + k < own ? others[at + k] <= bits : others[at + k] < bits;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    atomic_add(ranks + id % WARP, rank);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < WARP && own < count) {
        KEYS(moved_keys)[ranks[id]] = key;
#ifdef VALUE
        VALUES(moved_values)[ranks[id]] = VALUES(values)[own];
#endif
    }
}
