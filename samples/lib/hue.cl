// Turns the hue, and scales the saturation and the brightness.
#include <kiln/color.h>
#include <kiln/pixel.h>

kernel void hue(read_only image2d_t src,
                write_only image2d_t dst, // @size src
                float turn,               // @param 0 -0.5..0.5
                float saturation,         // @param 1 0..3
                float brightness)         // @param 1 0..3
{
    float4 color = pixel_read(src);
    float3 hsv = color_to_hsv(color.xyz);
    hsv = (float3)(hsv.x + turn, fmin(hsv.y * saturation, 1), hsv.z * brightness);
    write_imagef(dst, pixel_id(), (float4)(color_from_hsv(hsv), color.w));
}
