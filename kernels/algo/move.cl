// Moves elements of any type without looking inside them.
//
//   WORD, WORDS   an element is WORDS of type WORD
//   INDEX         uint or ulong: wide enough to count the elements
//   GROUP, TILE   for keep_tiles: as in mark.cl
#define KILN_ELEMENT uint
#define KILN_OPERATOR a + b
#define KILN_GROUP GROUP
#include "group_scan.h"

void copy(global void *target, ulong to, global const void *source, ulong from) {
    for (uint word = 0; word < WORDS; word++)
        ((global WORD *)target)[to * WORDS + word] =
            ((global const WORD *)source)[from * WORDS + word];
}

kernel void gather(global const void *source, global const INDEX *indices, ulong count,
                   global void *target) {
    ulong at = get_global_id(0);
    if (at < count)
        copy(target, at, source, indices[at]);
}

// The last step of compaction: a group copies those of its tile's elements that mark.cl has marked.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
keep_tiles(global const void *restrict source, global const uint *masks, global const INDEX *ends,
           global void *restrict target) {
    ulong tile = get_group_id(0), first = tile * TILE, to = tile > 0 ? ends[tile - 1] : 0;
    masks += first / 32;
#if GROUP > 1 // Neighbouring work-items read and write side by side.
    local uint own_masks[GROUP], own_ends[2 * GROUP];
    uint id = get_local_id(0);
    own_masks[id] = id < TILE / 32 ? masks[id] : 0;
    kiln_scan_group(popcount(own_masks[id]), own_ends);
#pragma unroll
    for (uint k = 0; k < TILE / GROUP; k++) {
        uint at = k * GROUP + id, from_here = own_masks[at / 32] >> at % 32;
        if (from_here & 1)
            copy(target, to + own_ends[at / 32] - popcount(from_here), source, first + at);
    }
#else // It hops from one set bit to the next.
    for (uint at = 0; at < TILE / 32; at++)
        for (uint mask = masks[at]; mask; mask &= mask - 1)
            copy(target, to++, source, first + 32 * at + popcount(~mask & (mask - 1)));
#endif
}
