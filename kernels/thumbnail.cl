// Shrinks a buffer or an image for a node of the inspector's graph.
//
//   SCALAR       the source is a buffer, with such numbers in its elements; or
//   READ_IMAGE   the source is an image, read with that function

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef READ_IMAGE
#define SOURCE read_only image2d_t source
#define FETCH(at) convert_float4(READ_IMAGE(source, nearest, convert_int2(at)))
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
#else
#define SOURCE global const void *source, ulong4 layout
#define FETCH(at) fetch(source, layout, (at).x + (at).y * source_size.x)

// `layout` has the first number's offset, the elements' size and count, and 1 or 3 numbers to read.
float4 fetch(global const uchar *source, ulong4 layout, ulong index) {
#ifdef IS_HALF
    ushort numbers[3] = {0, 0, 0};
#else
    SCALAR numbers[3] = {0, 0, 0};
#endif
    source += layout.x + layout.y * min(index, layout.z - 1);
    for (int i = 0; i < layout.w * sizeof numbers[0]; i++) // A packed struct's may be unaligned.
        ((uchar *)numbers)[i] = source[i];
#ifdef IS_HALF
    return (float4)(vload_half3(0, (half *)numbers), 1);
#else
    return (float4)((float)numbers[0], (float)numbers[1], (float)numbers[2], 1);
#endif
}
#endif

// Each pixel is the mean of four samples, so the cost does not grow with the source.
kernel void sample(global float4 *target, int2 size, ulong2 source_size, float unit, SOURCE) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x)
        return;
    float4 mean = 0;
    for (int i = 0; i < 4; i++) {
        ulong2 quarter = (ulong2)(4 * x + 1 + (i & 1) * 2, 4 * y + 1 + (i & 2));
        mean += 0.25f * FETCH(quarter * source_size / convert_ulong2(4 * size));
    }
    target[y * size.x + x] = unit * mean;
}
