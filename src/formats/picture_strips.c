// Encoding a picture in strips, on all cores. They depend only on its size, and so does the file.
#include "formats/picture_kinds.h"

#include "os/parallel.h"

#include <stdlib.h>

enum {
    MIN_STRIP_BYTES = 256 << 10
};

static void encode_one(void *data, size_t index) {
    Strips *strips = data;
    Strip *strip = &strips->list[index];
    strip->is_encoded = strips->encode(strip, &strip->error);
}

bool picture_encode_strips(Strips *strips, Strip whole, size_t row_multiple, StripEncoder *encode,
                           Error *error) {
    size_t height = whole.info->height, row_size = picture_row_size(whole.info);
    size_t wanted = MIN(height * row_size / MIN_STRIP_BYTES + 1, MAX_STRIPS);
    size_t rows = roundup(howmany(height, wanted), row_multiple);
    strips->count = howmany(height, rows);
    strips->encode = encode;
    for (size_t i = 0; i < strips->count; i++) {
        Strip *strip = &strips->list[i];
        *strip = whole;
        strip->pixels += i * rows * row_size;
        strip->rows = MIN(rows, height - i * rows);
        strip->is_first = i == 0;
        strip->is_last = i + 1 == strips->count;
    }
    parallel_for(strips->count, encode_one, strips);
    for (size_t i = 0; i < strips->count; i++)
        if (!strips->list[i].is_encoded) {
            *error = strips->list[i].error;
            picture_free_strips(strips);
            return false;
        }
    return true;
}

void picture_free_strips(Strips *strips) {
    for (size_t i = 0; i < strips->count; i++)
        free(strips->list[i].bytes);
}
