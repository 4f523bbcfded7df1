// Netpbm's PBM, PGM and PPM, as text or binary, and PFM. Only Netpbm's own library reads them all,
// and it exits on an error.
#include "formats/picture_kinds.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

typedef struct Header {
    bool is_text, is_bitmap, is_float, is_little_endian;
    size_t channels, white;
} Header;

static void skip_blanks(Bytes *file) {
    for (bool in_comment = false; file->at < file->end; file->at++) {
        in_comment = *file->at == '#' || (in_comment && *file->at != '\n' && *file->at != '\r');
        if (!in_comment && !isspace(*file->at))
            return;
    }
}

// SIZE_MAX if there is none.
static size_t read_number(Bytes *file, int digits) {
    skip_blanks(file);
    const uint8_t *start = file->at;
    size_t number = 0;
    for (; digits > 0 && file->at < file->end && isdigit(*file->at); digits--)
        number = 10 * number + (size_t)(*file->at++ - '0');
    return file->at > start ? number : SIZE_MAX;
}

static bool read_header(Bytes *file, Header *header, PictureInfo *info, Error *error) {
    char kind = (char)file->at[1];
    *header = (Header){.is_text = kind <= '3',
                       .is_bitmap = kind == '1' || kind == '4',
                       .is_float = kind > '6',
                       .channels = strchr("36F", kind) ? 3 : 1};
    file->at += 2;
    info->width = read_number(file, 18);
    info->height = read_number(file, 18);
    header->white = header->is_bitmap || header->is_float ? 1 : read_number(file, 18);
    if (header->is_float) { // Only the sign of the scale matters.
        skip_blanks(file);
        header->is_little_endian = file->at < file->end && *file->at == '-';
        while (file->at < file->end && !isspace(*file->at))
            file->at++;
    }
    if (file->at == file->end)
        return picture_is_truncated(error);
    if (!isspace(*file->at++) || info->height == SIZE_MAX || header->white - 1 >= UINT16_MAX)
        return picture_is_damaged(error, "its header is not valid");
    info->sample_size = header->is_float ? 4 : header->white > UINT8_MAX ? 2 : 1;
    if (!picture_check_size(info, error))
        return false;
    size_t row = info->width * header->channels * (size_t)(header->is_text ? 1 : info->sample_size);
    row = kind == '4' ? (row + 7) / 8 : row;
    // A line end that was converted for Windows would shift every pixel.
    if (file->at[-1] == '\r' && bytes_left(*file) == row * info->height + 1 && *file->at == '\n')
        file->at++;
    return bytes_left(*file) >= row * info->height || picture_is_truncated(error);
}

// Gives the samples of one row in the host's form, with white at the largest value.
static bool read_row(Bytes *file, const Header *header, const PictureInfo *info, void *row,
                     Error *error) {
    size_t count = info->width * header->channels, size = (size_t)info->sample_size;
    size_t full = size == 2 ? UINT16_MAX : UINT8_MAX;
    for (size_t i = 0; i < count; i++) {
        if (header->is_float) {
            uint32_t bits;
            memcpy(&bits, file->at + 4 * i, 4);
            ((uint32_t *)row)[i] = header->is_little_endian ? le32toh(bits) : be32toh(bits);
            continue;
        }
        size_t value = header->is_text     ? read_number(file, header->is_bitmap ? 1 : 9)
                       : header->is_bitmap ? (size_t)file->at[i / 8] >> (7 - i % 8) & 1
                       : size == 2         ? (size_t)file->at[2 * i] << 8 | file->at[2 * i + 1]
                                           : file->at[i];
        if (value > header->white)
            return value == SIZE_MAX ? picture_lacks_pixels(error)
                                     : picture_is_damaged(error, "a sample is above the maximum");
        value = header->is_bitmap ? !value : value;
        value = header->white == full ? value : (value * full + header->white / 2) / header->white;
        if (size == 2)
            ((uint16_t *)row)[i] = (uint16_t)value;
        else
            ((uint8_t *)row)[i] = (uint8_t)value;
    }
    file->at += header->is_text ? 0 : header->is_bitmap ? (count + 7) / 8 : count * size;
    return true;
}

bool picture_read_pnm(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    Header header;
    if (!read_header(&file, &header, info, error))
        return false;
    if (!pixels)
        return true;
    void *row = allocate(picture_row_size(info), error);
    bool is_read = row;
    for (size_t y = 0; is_read && y < info->height; y++) {
        uint8_t *to =
            pixels + (header.is_float ? info->height - 1 - y : y) * picture_row_size(info);
        is_read = read_row(&file, &header, info, row, error);
        picture_to_rgba(row, header.channels, header.channels, info, to, info->width);
    }
    free(row);
    return is_read;
}
