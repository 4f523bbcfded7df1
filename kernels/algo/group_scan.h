// A scan across the KILN_GROUP work-items of a group, by Hillis and Steele's method.
#pragma once
#include "operator.h"

// Leaves in `board[i]` the combination of the values of work-items 0 to i. The board has room for
// 2 * KILN_GROUP elements: steps take turns with its halves, so each needs only one barrier.
void kiln_scan_group(KILN_ELEMENT value, local KILN_ELEMENT *board) {
    uint id = get_local_id(0);
    // Start in the half that makes the last step end in the first.
    uint side = popcount((uint)KILN_GROUP - 1) % 2 * KILN_GROUP;
    board[side + id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint reach = 1; reach < KILN_GROUP; reach *= 2) {
        if (id >= reach)
            value = kiln_combine(board[side + id - reach], value);
        side = KILN_GROUP - side;
        board[side + id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
