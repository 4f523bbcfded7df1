// Finds edges, with the Sobel operator.
#include <kiln/pixel.h>

kernel void edges(read_only image2d_t src,
                  write_only image2d_t dst, // @size src
                  float gain)               // @param 2 0.1..20 log
{
    float3 across = 0, down = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            float3 color = pixel_sample(src, pixel_uv() + (float2)(x, y) / pixel_count()).xyz;
            across += color * (float)(x * (y ? 1 : 2));
            down += color * (float)(y * (x ? 1 : 2));
        }
    write_imagef(dst, pixel_id(), (float4)(gain * sqrt(across * across + down * down) / 4, 1));
}
