// Converting pixels between the layouts of picture files, images and buffers.
#pragma once

#include "data/types.h"

typedef struct PixelLayout {
    Scalar scalar;
    size_t size;          // Of one pixel, in bytes.
    const char *channels; // A letter for each lane: r, g, b, a, l for grey, or x for none.
    double full;          // The value of full intensity.
    size_t row_padding;   // Bytes after each row of a source.
} PixelLayout;

bool pixels_are_alike(const PixelLayout *a, const PixelLayout *b);

// Floats keep any value; integers are rounded and clamped from 0 to `full`. Absent colours are 0,
// and absent alpha is full. `width` and `height` are the source's, and Exif's `orientation` says
// how it lies. Grey is made only from a source that has it, or all three colours.
void pixels_convert(const void *from, const PixelLayout *in, void *to, const PixelLayout *out,
                    size_t width, size_t height, int orientation);
