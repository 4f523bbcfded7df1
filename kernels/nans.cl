// Finds the first block of elements that holds a NaN or an infinity. Both have every exponent bit
// set, so two bytes of each number tell, whatever its width and with or without fp64 and fp16.

// Numbers side by side in an element: offset, width in bytes, count and the exponent's mask.
typedef uint4 Run;

kernel void find(global const uchar *bytes, ulong offset, ulong count, ulong stride,
                 global const uint4 *runs, uint run_count, uint skips_infinity,
                 volatile global uint *first_block) {
    size_t index = get_global_id(0);
    if (index >= count)
        return;
    bool is_found = false;
    for (uint r = 0; r < run_count; r++) {
        Run run = runs[r];
        global const uchar *top = bytes + offset + index * stride + run.x + run.y - 2;
        for (uint i = 0; i < run.z; i++, top += run.y) {
            uint bits = top[0] | top[1] << 8, fraction = bits & 0x7FFF & ~run.w;
            if ((bits & run.w) != run.w)
                continue;
            for (int low = 2; low < run.y; low++)
                fraction |= top[1 - low];
            is_found |= fraction || !skips_infinity;
        }
    }
    uint block = (uint)(index / BLOCK);
    if (is_found && block < *first_block)
        atomic_min(first_block, block);
}

#define JOINED(a, b) a##b
#define WITH_WIDTH(name, width) JOINED(name, width)
typedef WITH_WIDTH(uint, WIDTH) Words;

// Rules most memory out at the speed of reading it. Each mask is the exponent of one type of number
// in a word, or else all ones. A word of another type may match too.
kernel void suspect(global const uchar *bytes, ulong first, ulong count, uint4 masks,
                    global uint *is_suspect) {
    ulong start = min((ulong)get_global_id(0) * WIDTH, count - WIDTH);
    Words bits = ~WITH_WIDTH(vload, WIDTH)(0, (global const uint *)bytes + first + start);
    Words least = min(min(bits & masks.x, bits & masks.y), bits & masks.z);
    least.odd = min(least.odd, bits.odd & masks.w);
    if (any(least == 0))
        *is_suspect = 1;
}
