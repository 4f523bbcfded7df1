// Darkens the corners.
#include <kiln/pixel.h>

kernel void vignette(read_only image2d_t src,
                     write_only image2d_t dst, // @size src
                     float strength,           // @param 0.6 0..1
                     float start)              // @param 0.3 0..1
{
    float4 color = pixel_read(src);
    color.xyz *= 1 - strength * smoothstep(start, 1.001f, length(pixel_uv() - 0.5f) * M_SQRT2_F);
    write_imagef(dst, pixel_id(), color);
}
