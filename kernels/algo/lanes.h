// Sums across the work-items of a group, in a fixed order.
//
//   SCALAR   the type of the numbers
//   GROUP    work-items in a group: a power of two

// Work-items whose local IDs differ by a multiple of `step` below `lanes * step` are the lanes of
// one sum. Each has put `count` numbers on the board, GROUP apart from its local ID on, and the
// first lane's places get their sums. Every work-item must call this, with the same powers of two.
void add_lanes(local SCALAR *board, uint count, uint step, uint lanes) {
#if GROUP > 1
    uint id = get_local_id(0), lane_start = id & (lanes * step - 1);
    for (uint reach = lanes * step / 2; reach >= step; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane_start < reach)
            for (uint i = 0; i < count; i++)
                board[i * GROUP + id] += board[i * GROUP + id + reach];
    }
#endif
}
