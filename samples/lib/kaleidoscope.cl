// Mirrors one wedge of a picture around its centre.
#include <kiln/pixel.h>

kernel void kaleidoscope(read_only image2d_t src,
                         write_only image2d_t dst, // @size src
                         float time,
                         int mirrors, // @param 6 1..24
                         float speed) // @param 0.1 -1..1
{
    float2 at = pixel_position();
    float wedge = 2 * M_PI_F / mirrors, angle = atan2(at.y, at.x) / wedge;
    angle = fabs(angle - rint(angle)) * wedge + speed * time;
    at = length(at) * (float2)(cos(angle), sin(angle));
    write_imagef(dst, pixel_id(), pixel_sample(src, at * pixel_count().y / pixel_count() + 0.5f));
}
