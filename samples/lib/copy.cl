// Copies a picture. With a @size on its @use, it resizes.
#include <kiln/pixel.h>

kernel void copy(read_only image2d_t src,
                 write_only image2d_t dst) // @size src
{
    write_imagef(dst, pixel_id(), pixel_read(src));
}
