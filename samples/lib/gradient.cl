// Makes a gradient between two colours.
#include <kiln/pixel.h>

kernel void gradient(write_only image2d_t dst,
                     float3 first, // @color #10204a
                     float3 last,  // @color #ff9a3c
                     float angle)  // @param 90 -180..180
{
    float along = dot(pixel_uv() - 0.5f, (float2)(cos(radians(angle)), sin(radians(angle)))) + 0.5f;
    write_imagef(dst, pixel_id(), (float4)(mix(first, last, clamp(along, 0.0f, 1.0f)), 1));
}
