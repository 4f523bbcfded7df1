// For a kernel with a work-item for each pixel, whose inputs may have other sizes. A `uv` runs from
// (0, 0) at a picture's top left corner to (1, 1).
#ifndef KILN_PIXEL_H
#define KILN_PIXEL_H

static inline int2 pixel_id(void) {
    return (int2)(get_global_id(0), get_global_id(1));
}

static inline float2 pixel_count(void) {
    return (float2)(get_global_size(0), get_global_size(1));
}

// Of the pixel's centre.
static inline float2 pixel_uv(void) {
    return (convert_float2(pixel_id()) + 0.5f) / pixel_count();
}

// From the picture's centre, in units of its height, so that circles are round.
static inline float2 pixel_position(void) {
    return (pixel_uv() - 0.5f) * pixel_count() / pixel_count().y;
}

// Interpolates, and repeats the pixels at the edge.
static inline float4 pixel_sample(read_only image2d_t image, float2 uv) {
    const sampler_t smooth =
        CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    return read_imagef(image, smooth, uv);
}

// The image's colour at this work-item's pixel: exact if it has the range's size.
static inline float4 pixel_read(read_only image2d_t image) {
    bool fits = get_image_width(image) == get_global_size(0) &&
                get_image_height(image) == get_global_size(1);
    return fits ? read_imagef(image, pixel_id()) : pixel_sample(image, pixel_uv());
}

#endif
