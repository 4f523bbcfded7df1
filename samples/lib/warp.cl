// Moves each pixel by a second picture's red and green; 0.5 leaves it in place.
#include <kiln/pixel.h>

kernel void warp(read_only image2d_t src, read_only image2d_t map,
                 write_only image2d_t dst, // @size src
                 float amount)             // @param 0.05 0..0.5
{
    float2 shift = 2 * pixel_read(map).xy - 1;
    write_imagef(dst, pixel_id(), pixel_sample(src, pixel_uv() + amount * shift));
}
