// Adds up the partial results of a job whose long axis was cut into slices. See lanes.h for the
// macros. A group makes `across` sums, and its other work-items share the slices of those.
#include "lanes.h"
#include "unrolled.h"

#define BATCH 8 // Loads that are in flight at once.

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
add_slices(global const SCALAR *partials, uint slices, ulong count, uint across,
           global SCALAR *sums) {
#if GROUP > 1
    local SCALAR board[GROUP];
    uint id = get_local_id(0), lanes = GROUP / across;
    ulong at = (ulong)get_group_id(0) * across + id % across;
    SCALAR sum = 0;
    for (uint start = id / across; start < slices; start += BATCH * lanes) {
        SCALAR batch[BATCH];
        UNROLLED(i, BATCH) {
            uint slice = start + i * lanes;
            batch[i] = slice < slices && at < count ? partials[slice * count + at] : 0;
        }
        UNROLLED(i, BATCH) sum += batch[i];
    }
    board[id] = sum;
    add_lanes(board, 1, across, lanes);
    if (id < across && at < count)
        sums[at] = board[id];
#else
    ulong first = (ulong)get_group_id(0) * across, end = min(first + across, count);
    for (ulong at = first; at < end; at++)
        sums[at] = partials[at];
    for (uint slice = 1; slice < slices; slice++)
        for (ulong at = first; at < end; at++)
            sums[at] += partials[slice * count + at];
#endif
}
