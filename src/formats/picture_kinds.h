// What picture.c and the file for each kind of picture share.
#pragma once

#include "formats/package.h"
#include "formats/picture.h"

#include <stdint.h>
#include <sys/param.h>

typedef struct Bytes {
    const uint8_t *at, *end;
} Bytes;

static inline size_t bytes_left(Bytes bytes) {
    return (size_t)(bytes.end - bytes.at);
}

// A little-endian number of up to four bytes, or 0 if it is past the end.
static inline uint32_t bytes_number(Bytes bytes, size_t offset, size_t size) {
    uint32_t number = 0;
    for (size_t i = 0; offset + size <= bytes_left(bytes) && i < size; i++)
        number |= (uint32_t)bytes.at[offset + i] << 8 * i;
    return number;
}

static inline size_t picture_row_size(const PictureInfo *info) {
    return info->width * (size_t)info->channels * (size_t)info->sample_size;
}

// Each takes a whole file that starts with the signature of its kind. Without `pixels`, it reads
// only the header.
bool picture_read_png(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_jpeg(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_hdr(Bytes file, PictureInfo *info, float *pixels, Error *error);
bool picture_read_bmp(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_exr(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_gif(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_pnm(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_tga(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_tiff(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);
bool picture_read_webp(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error);

bool picture_write_png(FILE *file, const PictureInfo *info, const uint8_t *pixels, Error *error);
bool picture_write_jpeg(FILE *file, const PictureInfo *info, const uint8_t *pixels, int quality,
                        Error *error);
bool picture_write_hdr(FILE *file, const PictureInfo *info, const float *pixels, Error *error);
bool picture_write_exr(FILE *file, const PictureInfo *info, const float *pixels, Error *error);
bool picture_write_tiff(FILE *file, const PictureInfo *info, const uint8_t *pixels, Error *error);

enum {
    MAX_STRIPS = 32
};

// Rows of a picture, and what an encoder has made of them.
typedef struct Strip {
    const PictureInfo *info; // Of the whole.
    const uint8_t *pixels;
    int quality;
    size_t rows;
    bool is_first, is_last, is_encoded;
    uint8_t *bytes; // From malloc.
    size_t size;
    uint32_t checksum;
    Error error;
} Strip;

typedef bool StripEncoder(Strip *strip, Error *error);

typedef struct Strips {
    StripEncoder *encode;
    size_t count;
    Strip list[MAX_STRIPS];
} Strips;

// `whole` gives the first three fields. After a failure there is nothing to free.
bool picture_encode_strips(Strips *strips, Strip whole, size_t row_multiple, StripEncoder *encode,
                           Error *error);
void picture_free_strips(Strips *strips);

// For libraries that read or write at any offset.
typedef struct PictureStream {
    const uint8_t *bytes; // Either this
    FILE *output;         // or this, which is kept at its end.
    size_t size, position;
} PictureStream;

// Each returns how many bytes it has moved.
size_t picture_stream_read(const PictureStream *stream, size_t offset, void *to, size_t size);
size_t picture_stream_write(PictureStream *stream, size_t offset, const void *from, size_t size);

// Expands `count` pixels of `samples` each, of which the first `channels` are as in PictureInfo.
void picture_to_rgba(const void *from, size_t samples, size_t channels, const PictureInfo *info,
                     void *to, size_t count);

// These four return false, with `error` filled in.
bool picture_is_truncated(Error *error);
bool picture_lacks_pixels(Error *error);
bool picture_is_damaged(Error *error, const char *how);
bool picture_library_failed(Error *error, const char *message);

bool picture_check_size(const PictureInfo *info, Error *error);
