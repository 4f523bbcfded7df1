// Turns gathered values, LANES of SCALAR in STRIDE bytes each, into a picture.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

float read_lane(global const uchar *value, int lane) {
#if IS_HALF
    return vload_half(lane, (global const half *)value);
#else
    return ((global const SCALAR *)value)[lane];
#endif
}

// A vector's first lanes make a colour. NaN stands for a work-item without a value.
kernel void convert(global const uchar *log, ulong first, ulong reached, ulong count,
                    ulong pixel_count, global float *picture) {
    size_t index = get_global_id(0);
    int channels = LANES == 1 ? 1 : 4;
    bool has_value = index < count && log[reached + index];
    for (int lane = 0; lane < channels && index < pixel_count; lane++)
        picture[index * channels + lane] = !has_value ? NAN
                                           : lane < LANES
                                               ? read_lane(log + first + index * STRIDE, lane)
                                               : lane == 3;
}
