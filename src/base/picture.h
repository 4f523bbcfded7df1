// Picture files, to and from bytes in memory.
#pragma once

#include "base/error.h"

typedef void PictureSink(void *data, void *bytes, int size);

// Hands `sink` a PNG file of tightly packed 8-bit pixels, top row first.
bool picture_encode_png(const void *pixels, int width, int height, int channels, PictureSink *sink,
                        void *data, Error *error);
