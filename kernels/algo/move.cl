// Moves elements of any type without looking inside them.
//
//   WORD, WORDS   an element is WORDS of type WORD
//   INDEX         uint or ulong: wide enough to count the elements
//   ITEMS         for each work-item of keep_by_element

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

// Compaction starts by packing each 32 flags, which are 0 or 1, into a mask. A scan of the masks'
// tallies, 32 times shorter than one of the flags, then says where each mask's elements end.
kernel void pack_flags(global const uchar *flags, ulong count, global uint *masks,
                       global INDEX *tallies) {
    ulong at = get_global_id(0), first = 32 * at;
    if (first >= count)
        return;
    uint mask = 0;
    if (first + 32 <= count) {
        for (uint part = 0; part < 8; part++) {
            uint4 four = convert_uint4(((global const uchar4 *)flags)[8 * at + part]);
            mask |= (four.x | four.y << 1 | four.z << 2 | four.w << 3) << 4 * part;
        }
    } else {
        for (uint bit = 0; first + bit < count; bit++)
            mask |= (uint)flags[first + bit] << bit;
    }
    masks[at] = mask;
    tallies[at] = popcount(mask);
}

// For GPUs: neighbouring work-items read and write side by side, and each takes ITEMS elements.
kernel void keep_by_element(global const void *source, ulong count, global const uint *masks,
                            global const INDEX *ends, global void *restrict target) {
    ulong first = get_group_id(0) * get_local_size(0) * ITEMS + get_local_id(0);
    uint from_here[ITEMS];
    INDEX end[ITEMS];
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) {
        ulong at = first + k * get_local_size(0), mask = min(at, count - 1) / 32;
        from_here[k] = at < count ? masks[mask] >> at % 32 : 0;
        end[k] = ends[mask];
    }
#pragma unroll
    for (uint k = 0; k < ITEMS; k++)
        if (from_here[k] & 1)
            copy(target, end[k] - popcount(from_here[k]), source, first + k * get_local_size(0));
}

// For CPUs: a work-item for each mask, which hops from one set bit to the next.
kernel void keep_by_mask(global const void *source, ulong count, global const uint *masks,
                         global const INDEX *ends, global void *target) {
    ulong at = get_global_id(0);
    if (32 * at >= count)
        return;
    ulong to = ends[at] - popcount(masks[at]);
    for (uint mask = masks[at]; mask; mask &= mask - 1)
        copy(target, to++, source, 32 * at + popcount(~mask & (mask - 1)));
}
