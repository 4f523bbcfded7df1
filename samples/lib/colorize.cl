// Colours a picture by its brightness, with a colormap.
#include <kiln/color.h>
#include <kiln/colormap.h>
#include <kiln/pixel.h>

kernel void colorize(read_only image2d_t src,
                     write_only image2d_t dst, // @size src
                     int map)                  // @choice inferno viridis turbo coolwarm
{
    float light = color_luminance(pixel_read(src).xyz);
    float3 color = map == 0   ? colormap_inferno(light)
                   : map == 1 ? colormap_viridis(light)
                   : map == 2 ? colormap_turbo(light)
                              : colormap_coolwarm(light);
    write_imagef(dst, pixel_id(), (float4)(color, 1));
}
