// Turns a picture into large squares.
#include <kiln/pixel.h>

kernel void pixelate(read_only image2d_t src,
                     write_only image2d_t dst, // @size src
                     int cell)                 // @param 12 1..100
{
    float2 middle = convert_float2(pixel_id() / cell * cell + cell / 2) + 0.5f;
    write_imagef(dst, pixel_id(), pixel_sample(src, middle / pixel_count()));
}
