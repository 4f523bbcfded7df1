// Shows a second picture where a third is bright.
#include <kiln/color.h>
#include <kiln/pixel.h>

kernel void composite(read_only image2d_t src, read_only image2d_t other, read_only image2d_t mask,
                      write_only image2d_t dst) // @size src
{
    float share = clamp(color_luminance(pixel_read(mask).xyz), 0.0f, 1.0f);
    write_imagef(dst, pixel_id(), mix(pixel_read(src), pixel_read(other), share));
}
