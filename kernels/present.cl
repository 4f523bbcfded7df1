// Turns what a script shows into 8-bit pixels. Every interop path and `kiln run --out` use this
// one kernel, which is why they agree.
//
//   SCALAR, LANES   the source is a buffer of such pixels, unpadded, to be scaled by UNIT; or
//   READ_IMAGE      the source is an image, read with that function
//   FIELD           one channel goes through a colormap; otherwise the channels are a colour
//   TO_IMAGE        the target is a shared texture; otherwise a buffer

#include "levels.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef READ_IMAGE
#define SOURCE read_only image2d_t
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

float4 fetch(SOURCE source, int x, int y, int width) {
    return convert_float4(READ_IMAGE(source, nearest, (int2)(x, y)));
}
#else
#define SOURCE global const SCALAR *
#ifdef IS_HALF
#define LANE(i) vload_half(first + (i), source)
#else
#define LANE(i) (float)source[first + (i)]
#endif

float4 fetch(SOURCE source, int x, int y, int width) {
    size_t first = ((size_t)y * width + x) * LANES;
    return UNIT * (float4)(LANE(0), LANES > 1 ? LANE(1) : 0, LANES > 2 ? LANE(2) : 0,
                           LANES > 3 ? LANE(3) : 0);
}
#endif

float pick(float4 value, int channel) {
    return channel == 0 ? value.x : channel == 1 ? value.y : channel == 2 ? value.z : value.w;
}

#define ROWS_PER_ITEM 32

// Widens extent[0..1] to the least and greatest finite value.
kernel void measure(SOURCE source, int2 size, int channel, volatile global int *extent) {
    int x = get_global_id(0), top = get_global_id(1) * ROWS_PER_ITEM;
    float least = INFINITY, greatest = -INFINITY;
    for (int y = top; x < size.x && y < min(top + ROWS_PER_ITEM, size.y); y++) {
        float value = pick(fetch(source, x, y, size.x), channel);
        if (isfinite(value)) {
            least = value < least ? value : least;
            greatest = value > greatest ? value : greatest;
        }
    }
    widen(extent, least, greatest);
}

#ifdef TO_IMAGE
#define TARGET write_only image2d_t
#else
#define TARGET global uint *
#endif

// An empty `range` stands for the one that `measure` found.
kernel void paint(SOURCE source, int2 size, int channel, float2 range, global const int *extent,
                  global const uint *colormap, TARGET target) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y)
        return;
    float4 value = fetch(source, x, y, size.x);

#ifdef FIELD
    range = range_in_use(range, extent);
    value = (float4)(pick(value, channel));
    uint pixel = colormap[level(value.x, range)];
#else
    uint pixel = level(value.x, range) | level(value.y, range) << 8 | level(value.z, range) << 16 |
                 0xff000000u;
#endif
    if (fabs(value.x) == INFINITY || fabs(value.y) == INFINITY || fabs(value.z) == INFINITY)
        pixel = INFINITE_PIXEL;
    if (value.x != value.x || value.y != value.y || value.z != value.z)
        pixel = NAN_PIXEL;

#ifdef TO_IMAGE
    write_imagef(target, (int2)(x, y), convert_float4(as_uchar4(pixel)) / 255);
#else
    target[(size_t)y * size.x + x] = pixel;
#endif
}
