// Zooms, turns and moves a picture.
#include <kiln/pixel.h>

kernel void transform(read_only image2d_t src,
                      write_only image2d_t dst, // @size src
                      float zoom,               // @param 1 0.1..10 log
                      float angle,              // @param 0 -180..180
                      float2 offset)            // @param 0 -1..1
{
    float2 at = (pixel_position() - offset) / zoom;
    float c = cos(radians(angle)), s = sin(radians(angle));
    at = (float2)(c * at.x + s * at.y, c * at.y - s * at.x);
    write_imagef(dst, pixel_id(), pixel_sample(src, at * pixel_count().y / pixel_count() + 0.5f));
}
