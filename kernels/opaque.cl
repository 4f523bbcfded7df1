// What present.cl comes to for 8-bit colours shown as they are. The two buffers may be one.
kernel void opaque(global const uint *source, global uint *target, ulong count) {
    size_t i = get_global_id(0);
    if (i < count)
        target[i] = source[i] | 0xff000000u;
}
