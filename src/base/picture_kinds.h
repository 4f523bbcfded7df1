// What picture.c and the file for each kind of picture share.
#pragma once

#include "base/picture.h"

#include <stdint.h>

typedef struct Bytes {
    const uint8_t *at, *end;
} Bytes;

static inline size_t bytes_left(Bytes bytes) {
    return (size_t)(bytes.end - bytes.at);
}

static inline uint32_t big_endian(const uint8_t *at, int size) {
    uint32_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | at[i];
    return value;
}

// Each takes a whole file that starts with the signature of its kind.
bool png_inspect(Bytes file, PictureInfo *info, Error *error);
bool jpeg_inspect(Bytes file, PictureInfo *info, Error *error);
bool hdr_inspect(Bytes file, PictureInfo *info, Error *error);

// These three return false, with `error` filled in.
bool picture_is_truncated(Error *error);
bool picture_is_damaged(Error *error, const char *how);
bool picture_has_no_room(Error *error, int width, int height);

bool picture_check_size(const PictureInfo *info, Error *error);
