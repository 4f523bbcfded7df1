// Leaves trails: the last frame's result, faded and zoomed, shows through.
#include <kiln/pixel.h>

kernel void add_trail(read_only image2d_t src, read_only image2d_t last,
                      write_only image2d_t dst, // @size src
                      float decay,              // @param 0.92 0..1
                      float zoom)               // @param 1.01 0.9..1.1
{
    float4 trail = decay * pixel_sample(last, (pixel_uv() - 0.5f) / zoom + 0.5f);
    write_imagef(dst, pixel_id(), fmax(pixel_read(src), trail));
}

kernel void remember(read_only image2d_t dst, write_only image2d_t last) // @size dst
{
    write_imagef(last, pixel_id(), pixel_read(dst));
}
