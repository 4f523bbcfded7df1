// Raises the contrast between a pixel and its four neighbours.
#include <kiln/pixel.h>

kernel void sharpen(read_only image2d_t src,
                    write_only image2d_t dst, // @size src
                    float amount)             // @param 1 0..5
{
    float2 uv = pixel_uv(), x = (float2)(1 / pixel_count().x, 0),
           y = (float2)(0, 1 / pixel_count().y);
    float4 around = pixel_sample(src, uv - x) + pixel_sample(src, uv + x) +
                    pixel_sample(src, uv - y) + pixel_sample(src, uv + y);
    float4 color = pixel_read(src);
    write_imagef(dst, pixel_id(), color + amount * (color - around / 4));
}
