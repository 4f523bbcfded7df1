// Reading PNG through libpng, which reports an error by a long jump.
#include "formats/picture_kinds.h"

#include <endian.h>
#include <png.h>
#include <string.h>

enum {
    MAX_DEFLATE_RATIO = 1032
};

static void fail_to_read(png_structp png, const char *message) {
    if (strcmp(message, "Not enough image data") == 0)
        picture_lacks_pixels(png_get_error_ptr(png));
    else
        picture_is_damaged(png_get_error_ptr(png), message);
    png_longjmp(png, 1);
}

// libpng would drop a damaged transparency chunk, and so change the pixels.
static void check_warning(png_structp png, const char *message) {
    if (strcmp(message, "tRNS: CRC error") == 0 || strcmp(message, "tRNS: invalid") == 0)
        fail_to_read(png, message);
}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
    Bytes *file = png_get_io_ptr(png);
    if (size > bytes_left(*file)) {
        picture_is_truncated(png_get_error_ptr(png));
        png_longjmp(png, 1);
    }
    memcpy(to, file->at, size);
    file->at += size;
}

static bool decode(png_structp png, png_infop header, Bytes *file, PictureInfo *info,
                   uint8_t *pixels, Error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, file, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // Text, profiles, gamma.
    png_read_info(png, header);
    info->width = png_get_image_width(png, header);
    info->height = png_get_image_height(png, header);
    info->sample_size = png_get_bit_depth(png, header) == 16 ? 2 : 1;
    info->is_grey = png_get_color_type(png, header) == PNG_COLOR_TYPE_GRAY &&
                    !png_get_valid(png, header, PNG_INFO_tRNS);
    if (!picture_check_size(info, error))
        return false;
    if (png_get_rowbytes(png, header) * info->height / MAX_DEFLATE_RATIO > bytes_left(*file))
        return picture_is_truncated(error);
    if (!pixels)
        return true;

    png_set_expand(png);
    if (info->channels == 4) {
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    }
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (size_t y = 0; y < info->height; y++)
            png_read_row(png, pixels + y * picture_row_size(info), NULL);
    png_read_end(png, NULL);
    return true;
}

bool picture_read_png(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fail_to_read, check_warning);
    png_infop header = png_create_info_struct(png);
    bool is_read = header ? decode(png, header, &file, info, pixels, error)
                          : error_set(error, "libpng could not start");
    png_destroy_read_struct(&png, &header, NULL);
    return is_read;
}
