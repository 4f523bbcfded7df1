// Blends a second picture into the first.
#include <kiln/pixel.h>

kernel void blend(read_only image2d_t src, read_only image2d_t other,
                  write_only image2d_t dst, // @size src
                  int mode,                 // @choice normal add multiply screen difference
                  float amount)             // @param 0.5 0..1
{
    float4 a = pixel_read(src), b = pixel_read(other);
    float4 blended = mode == 1   ? a + b
                     : mode == 2 ? a * b
                     : mode == 3 ? a + b - a * b
                     : mode == 4 ? fabs(a - b)
                                 : b;
    blended.w = mode == 0 ? b.w : a.w;
    write_imagef(dst, pixel_id(), a + (blended - a) * amount);
}
