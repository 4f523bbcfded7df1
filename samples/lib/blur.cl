// A Gaussian blur, in two passes. The radius is in pixels of the result.
#include <kiln/pixel.h>

float4 blur_along(read_only image2d_t image, float2 direction, float radius) {
    float4 sum = pixel_read(image);
    float total = 1;
    for (float i = 1; i <= radius; i++) {
        float2 step = i * direction / pixel_count();
        float weight = exp(-4.5f * i * i / (radius * radius)); // The radius is three sigmas.
        sum += weight *
               (pixel_sample(image, pixel_uv() - step) + pixel_sample(image, pixel_uv() + step));
        total += 2 * weight;
    }
    return sum / total;
}

kernel void blur_across(read_only image2d_t src,
                        write_only image2d_t rows, // @size dst
                        float radius)              // @param 6 0..64
{
    write_imagef(rows, pixel_id(), blur_along(src, (float2)(1, 0), radius));
}

kernel void blur_down(read_only image2d_t rows,
                      write_only image2d_t dst, // @size src
                      float radius) {
    write_imagef(dst, pixel_id(), blur_along(rows, (float2)(0, 1), radius));
}
