// Sets the black point, the white point and the gamma.
#include <kiln/pixel.h>

kernel void levels(read_only image2d_t src,
                   write_only image2d_t dst, // @size src
                   float black,              // @param 0 0..1
                   float white,              // @param 1 0..2
                   float gamma)              // @param 1 0.2..5 log
{
    float4 color = pixel_read(src);
    color.xyz = pow(clamp((color.xyz - black) / fmax(white - black, 1e-6f), 0.0f, 1.0f),
                    (float3)(1 / gamma));
    write_imagef(dst, pixel_id(), color);
}
