// Makes drifting clouds of fractal noise, with other clouds in each channel if `is_colored`.
#include <kiln/noise.h>
#include <kiln/pixel.h>

kernel void clouds(write_only image2d_t dst, float time,
                   float scale,    // @param 3 0.5..50 log
                   float speed,    // @param 0.2 0..2
                   int octaves,    // @param 4 1..8
                   int is_colored) // @toggle
{
    float3 at = (float3)(pixel_position() * scale, speed * time), value = noise_fbm3(at, octaves);
    if (is_colored)
        value.yz = (float2)(noise_fbm3(at + 17, octaves), noise_fbm3(at - 31, octaves));
    write_imagef(dst, pixel_id(), (float4)(0.5f + 0.5f * value, 1));
}
