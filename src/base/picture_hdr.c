// Checks that a Radiance file holds every row: stb_image reads past the end as zeros, or forever.
#include "base/picture_kinds.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_RUN_WIDTH = 8,
    MAX_RUN_WIDTH = 32767,
    RUN = 128
};

// Cuts a long line short.
static bool read_line(Bytes *file, char *line, size_t capacity) {
    const uint8_t *end = memchr(file->at, '\n', bytes_left(*file));
    if (!end)
        return false;
    size_t length = (size_t)(end - file->at);
    length = length < capacity ? length : capacity - 1;
    memcpy(line, file->at, length);
    line[length] = '\0';
    file->at = end + 1;
    return true;
}

static bool read_header(Bytes *file, PictureInfo *info, Error *error) {
    char line[64], *rest = line;
    bool is_rgb = false;
    do {
        if (!read_line(file, line, sizeof line))
            return picture_is_truncated(error);
        is_rgb = is_rgb || strcmp(line, "FORMAT=32-bit_rle_rgbe") == 0;
    } while (line[0]);
    if (!read_line(file, line, sizeof line))
        return picture_is_truncated(error);
    if (strncmp(line, "-Y ", 3) == 0)
        info->height = strtoul(line + 3, &rest, 10);
    rest += strspn(rest, " ");
    if (!is_rgb || rest == line || strncmp(rest, "+X ", 3) != 0)
        return error_set(error, "only RGBE pixels in the order -Y +X can be read; export it again");
    info->width = strtoul(rest + 3, NULL, 10);
    return picture_check_size(info, error);
}

static bool starts_runs(Bytes file) {
    return bytes_left(file) >= 4 && file.at[0] == 2 && file.at[1] == 2 && file.at[2] < 128;
}

static bool skip_channel(Bytes *file, size_t width, Error *error) {
    while (width > 0) {
        if (bytes_left(*file) < 2)
            return picture_is_truncated(error);
        size_t code = *file->at++, count = code > RUN ? code - RUN : code;
        size_t stored = code > RUN ? 1 : count;
        if (count == 0 || count > width)
            return picture_is_damaged(error, "a run does not fit its row");
        if (stored > bytes_left(*file))
            return picture_is_truncated(error);
        file->at += stored;
        width -= count;
    }
    return true;
}

bool hdr_inspect(Bytes file, PictureInfo *info, Error *error) {
    info->sample_size = 4;
    if (!read_header(&file, info, error))
        return false;
    if (info->width < MIN_RUN_WIDTH || info->width > MAX_RUN_WIDTH || !starts_runs(file))
        return bytes_left(file) >= 4 * info->width * info->height || picture_is_truncated(error);
    for (size_t row = 0; row < info->height; row++) {
        if (bytes_left(file) < 4)
            return picture_is_truncated(error);
        if (!starts_runs(file) || big_endian(file.at + 2, 2) != info->width)
            return picture_is_damaged(error, "a row has the wrong length");
        file.at += 4;
        for (int channel = 0; channel < 4; channel++)
            if (!skip_channel(&file, info->width, error))
                return false;
    }
    return true;
}
