// Adds up the partial results of a job whose long axis was cut into slices. See lanes.h for the
// macros. A group makes `across` sums, and its other work-items share the slices of those.
#include "lanes.h"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
add_slices(global const SCALAR *partials, uint slices, ulong count, uint across,
           global SCALAR *sums) {
#if GROUP > 1
    local SCALAR board[GROUP];
    uint id = get_local_id(0), lanes = GROUP / across;
    ulong at = (ulong)get_group_id(0) * across + id % across;
    SCALAR sum = 0;
#pragma unroll 8
    for (uint slice = id / across; slice < slices; slice += lanes)
        sum += partials[slice * count + min(at, count - 1)];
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
