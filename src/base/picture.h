// Picture files, to and from bytes in memory.
#pragma once

#include "base/error.h"

enum {
    MAX_PICTURE_BYTES = 1 << 30 // Of a file, and of its pixels: stb counts bytes in an int.
};

typedef enum PictureKind {
    PICTURE_PNG,
    PICTURE_JPEG,
    PICTURE_HDR,
} PictureKind;

typedef struct PictureInfo {
    size_t width, height; // As stored, before `orientation`.
    int sample_size;      // In bytes: 1 or 2 for integers, 4 for floats.
    int orientation;      // As in Exif: 1 is upright, and 5 to 8 swap width and height.
} PictureInfo;

// Checks the structure of the whole file without allocating. stb_image trusts what it reads: it
// makes up the missing part of some truncated files, and overruns its tables on some damaged ones.
bool picture_inspect(const void *bytes, size_t size, PictureInfo *info, Error *error);

// RGBA samples of a file that has passed picture_inspect, for picture_free to free.
void *picture_decode(const void *bytes, size_t size, const PictureInfo *info, Error *error);
void picture_free(void *pixels);

typedef void PictureSink(void *data, void *bytes, int size);

// These hand `sink` a file of tightly packed pixels, top row first.
bool picture_encode_png(const void *pixels, int width, int height, int channels, PictureSink *sink,
                        void *data, Error *error);

// Leaves `pixels` in the file's byte order.
bool picture_encode_png16(void *pixels, int width, int height, int channels, PictureSink *sink,
                          void *data, Error *error);
bool picture_encode_jpeg(const void *pixels, int width, int height, int channels, int quality,
                         PictureSink *sink, void *data, Error *error);

// Leaves `pixels` clamped to what the format holds.
bool picture_encode_hdr(float *pixels, int width, int height, int channels, PictureSink *sink,
                        void *data, Error *error);
