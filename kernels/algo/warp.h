// What a warp, 32 neighbouring work-items, can do together. With NVIDIA set these are single
// instructions. Elsewhere they go through local memory and barriers, so every work-item of the
// group must make the same calls.
#pragma once

#define WARP 32

// Makes what the warp wrote to local memory visible to all of it.
void warp_sync(void) {
#ifdef NVIDIA
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// A bit for each work-item of the warp that has the same `digit`, which is below 256. It also acts
// as a `warp_sync`, and needs another before the next call. Without NVIDIA, `board` must be the
// warp's own, with a zero for each digit, and is left so.
uint warp_match(uint digit, local uint *board) {
#ifdef NVIDIA // A vote on each bit. The instruction match.any takes half as long again.
    uint peers = ~0u;
#pragma unroll
    for (uint bit = 1; bit < 256; bit *= 2) {
        uint alike;
        __asm__ volatile("{ .reg .pred set;\n"
                         "  setp.ne.u32 set, %1, 0;\n"
                         "  vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
                         "  @!set not.b32 %0, %0; }"
                         : "=r"(alike)
                         : "r"(digit & bit));
        peers &= alike;
    }
    warp_sync();
    return peers;
#else
    uint own = 1u << get_local_id(0) % WARP;
    atomic_or(board + digit, own);
    warp_sync();
    uint peers = board[digit];
    warp_sync();
    if (peers / 2 < own) // The last of them clears up.
        board[digit] = 0;
    return peers;
#endif
}
