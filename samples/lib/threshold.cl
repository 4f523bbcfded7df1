// Makes the bright parts white and the rest black.
#include <kiln/color.h>
#include <kiln/pixel.h>

kernel void threshold(read_only image2d_t src,
                      write_only image2d_t dst, // @size src
                      float level,              // @param 0.5 0..1
                      float softness)           // @param 0.02 0.001..0.5 log
{
    float light = color_luminance(pixel_read(src).xyz);
    write_imagef(dst, pixel_id(),
                 (float4)((float3)(smoothstep(level - softness, level + softness, light)), 1));
}
