// Makes the bright parts glow. The blur runs at half the size.
#include <kiln/color.h>
#include <kiln/pixel.h>

kernel void find_bright(read_only image2d_t src,
                        write_only image2d_t bright, // @size 1/2 src
                        float threshold)             // @param 0.6 0..1
{
    float4 color = pixel_read(src);
    float share = smoothstep(threshold - 0.1f, threshold + 0.1f, color_luminance(color.xyz));
    write_imagef(bright, pixel_id(), color * share);
}

// @use lib/blur.cl src=bright dst=glow radius=radius

kernel void add_glow(read_only image2d_t src, read_only image2d_t glow,
                     write_only image2d_t dst, // @size src
                     float strength,           // @param 1 0..4
                     float radius)             // @param 12 0..64 -- for the blur
{
    write_imagef(dst, pixel_id(), pixel_read(src) + (float4)(strength * pixel_read(glow).xyz, 0));
}
