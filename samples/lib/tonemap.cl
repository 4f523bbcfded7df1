// Brings light of any brightness into the range of a screen, as film does.
#include <kiln/color.h>
#include <kiln/pixel.h>

kernel void tonemap(read_only image2d_t src,
                    write_only image2d_t dst, // @size src
                    float exposure)           // @param 0 -4..4
{
    float4 color = pixel_read(src);
    write_imagef(dst, pixel_id(),
                 (float4)(color_tonemap(color_to_linear(color.xyz) * exp2(exposure)), color.w));
}
