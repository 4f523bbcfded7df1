// The first step of compaction. A group tests one tile of elements, packs each 32 answers into a
// mask, and counts them. A scan of those tallies then says where each tile's elements end.
//
//   KILN_GROUP, KILN_TILE   work-items in a group, and elements in a tile
//   KILN_INDEX              uint or ulong: wide enough to count the elements
//
// The expression of expression.h gives a uchar, 0 or 1.
#include "expression.h"

kernel __attribute__((reqd_work_group_size(KILN_GROUP, 1, 1))) void
mark_tiles(global uint *masks, global KILN_INDEX *tallies, ulong count KILN_PARAMETERS) {
    ulong first = (ulong)get_group_id(0) * KILN_TILE;
    uint id = get_local_id(0), size = min(count - first, (ulong)KILN_TILE), own = 0;
#if KILN_GROUP > 1
    local union {
        uchar flags[KILN_TILE];
        ulong eights[KILN_TILE / 8];
    } tile;
    local uint tally;
    uchar answers[KILN_TILE / KILN_GROUP];
#pragma unroll
    for (uint k = 0; k < KILN_TILE / KILN_GROUP; k++)
        answers[k] = KILN_VALUE(first + min(k * KILN_GROUP + id, size - 1));
#pragma unroll
    for (uint k = 0; k < KILN_TILE / KILN_GROUP; k++)
        tile.flags[k * KILN_GROUP + id] = k * KILN_GROUP + id < size && answers[k];
    if (id == 0)
        tally = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    union {
        uchar flags[KILN_TILE];
        ulong eights[KILN_TILE / 8];
    } tile;
    for (uint done = 0; done < size; done += KILN_RUN)
        kiln_evaluate_run(tile.flags + done, first + done,
                          min(size - done, (uint)KILN_RUN) KILN_ARGUMENTS);
    for (uint at = size; at < KILN_TILE; at++)
        tile.flags[at] = 0;
#endif

    for (uint at = id; at < KILN_TILE / 32; at += KILN_GROUP) {
        uint mask = 0;
#pragma unroll
        for (uint part = 0; part < 4; part++) // The product gathers a bit of each byte at the top.
            mask |= (uint)(tile.eights[4 * at + part] * 0x0102040810204080ul >> 56) << 8 * part;
        masks[first / 32 + at] = mask;
        own += popcount(mask);
    }
#if KILN_GROUP > 1
    if (own > 0)
        atomic_add(&tally, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    own = tally;
#endif
    if (id == 0)
        tallies[get_group_id(0)] = own;
}
