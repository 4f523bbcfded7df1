// Swaps rows and columns. Done naively, either the reads or the writes stride through memory, so
// both kernels work on square tiles. The third axis counts separate planes.
//
//   WORD, WORDS   an element is that many of that unsigned type
//   TILE, ROWS    a tile's side; on a GPU, a group is TILE x ROWS work-items

#ifdef ROWS
// Rows go into local memory and columns come out, so that global memory sees only whole runs.
kernel void transpose(global const WORD *in, global WORD *out, ulong width, ulong height) {
    local WORD tile[TILE][TILE + 1]; // The odd width spreads a column over all the banks.
    ulong across = (width + TILE - 1) / TILE, plane = get_global_id(2) * width * height;
    ulong left = get_group_id(0) % (uint)across * TILE, top = get_group_id(0) / (uint)across * TILE;
    uint lane = get_local_id(0), first = get_local_id(1);
    for (int word = 0; word < WORDS; word++) {
        for (uint i = 0; i < TILE; i += ROWS)
            if (left + lane < width && top + first + i < height)
                tile[first + i][lane] =
                    in[(plane + (top + first + i) * width + left + lane) * WORDS + word];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < TILE; i += ROWS)
            if (top + lane < height && left + first + i < width)
                out[(plane + (left + first + i) * height + top + lane) * WORDS + word] =
                    tile[lane][first + i];
        if (WORDS > 1)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
}
#else
// One work-item takes a tile, whose rows stay in the cache while it walks down the columns.
kernel void transpose(global const WORD *in, global WORD *out, ulong width, ulong height) {
    ulong across = (width + TILE - 1) / TILE, plane = get_global_id(2) * width * height;
    ulong left = get_global_id(0) % across * TILE, top = get_global_id(0) / across * TILE;
    ulong right = min(left + TILE, width), bottom = min(top + TILE, height);
    for (ulong x = left; x < right; x++)
        for (ulong y = top; y < bottom; y++)
            for (int word = 0; word < WORDS; word++)
                out[(plane + x * height + y) * WORDS + word] =
                    in[(plane + y * width + x) * WORDS + word];
}
#endif
