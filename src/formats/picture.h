// Picture files. Reading tells their kind by their content.
#pragma once

#include "os/file.h"

#include <stdio.h>

enum {
    MAX_PICTURE_BYTES = 1 << 30 // Of a file, and of its pixels.
};

typedef enum PictureKind {
    PICTURE_PNG,
    PICTURE_JPEG,
    PICTURE_HDR,
    PICTURE_TIFF,
    PICTURE_EXR,
} PictureKind;

// Pixels are tightly packed, top row first.
typedef struct PictureInfo {
    size_t width, height; // As stored, before `orientation`.
    int channels;         // Grey, grey and alpha, RGB or RGBA. picture_inspect gives 4.
    int sample_size;      // In bytes: 1 or 2 for integers, 4 for floats.
    int orientation;      // As in Exif: 1 is upright, and 5 to 8 swap width and height.
    bool is_grey;         // It can also be decoded with 1 channel.
} PictureInfo;

// Reads only the header.
bool picture_inspect(const void *bytes, size_t size, PictureInfo *info, Error *error);

// The pixels of a file that picture_inspect has described, for the caller to free.
void *picture_decode(const void *bytes, size_t size, const PictureInfo *info, Error *error);

// The same, into memory of that size.
bool picture_decode_into(const void *bytes, size_t size, const PictureInfo *info, void *pixels,
                         Error *error);

// JPEG takes 1 or 4 channels of bytes and drops alpha, HDR 1 or 3 of floats, and EXR floats.
// Only JPEG has a `quality`. The caller frees the result.
char *picture_encode(PictureKind kind, const PictureInfo *info, const void *pixels, int quality,
                     size_t *size, Error *error);

// The same, into a file that is being replaced. It is not committed.
bool picture_append(AtomicFile *file, PictureKind kind, const PictureInfo *info, const void *pixels,
                    int quality, Error *error);
