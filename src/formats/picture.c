#include "formats/picture_kinds.h"

#include <stdlib.h>
#include <string.h>

bool picture_is_truncated(Error *error) {
    return error_set(error, "the file is truncated; copy or export it again");
}

bool picture_lacks_pixels(Error *error) {
    return picture_library_failed(error, "");
}

bool picture_is_damaged(Error *error, const char *how) {
    return error_set(error, "the file is damaged (%s); copy or export it again", how);
}

bool picture_library_failed(Error *error, const char *message) {
    return error_set(error, "the file is truncated or damaged (%s); copy or export it again",
                     message[0] ? message : "pixels are missing");
}

bool picture_check_size(const PictureInfo *info, Error *error) {
    if (info->width == 0 || info->height == 0)
        return picture_is_damaged(error, "it has no pixels");
    if (info->width > (size_t)MAX_PICTURE_BYTES / 4 / (size_t)info->sample_size / info->height)
        return error_set(error, "%zu x %zu pixels are past the limit of 1 GiB; scale it down",
                         info->width, info->height);
    return true;
}

size_t picture_stream_read(const PictureStream *stream, size_t offset, void *to, size_t size) {
    if (!stream->bytes || offset >= stream->size || size == 0)
        return 0;
    size = MIN(size, stream->size - offset);
    memcpy(to, stream->bytes + offset, size);
    return size;
}

size_t picture_stream_write(PictureStream *stream, size_t offset, const void *from, size_t size) {
    if (fseek(stream->output, (long)offset, SEEK_SET) != 0)
        return 0;
    size = fwrite(from, 1, size, stream->output);
    stream->size = MAX(stream->size, offset + size);
    return fseek(stream->output, (long)stream->size, SEEK_SET) == 0 ? size : 0;
}

// Inlined, so that `size` is a constant.
__attribute__((always_inline)) static inline void expand(const uint8_t *from, size_t samples,
                                                         size_t channels, const void *opaque,
                                                         size_t size, uint8_t *to, size_t count) {
    size_t step = channels < 3 ? 0 : size;
    for (; count > 0; count--, from += samples * size, to += 4 * size) {
        memcpy(to, from, size);
        memcpy(to + size, from + step, size);
        memcpy(to + 2 * size, from + 2 * step, size);
        memcpy(to + 3 * size, channels % 2 ? opaque : from + (channels - 1) * size, size);
    }
}

void picture_to_rgba(const void *from, size_t samples, size_t channels, const PictureInfo *info,
                     void *to, size_t count) {
    if (samples == 4 && channels == 4)
        memcpy(to, from, 4 * count * (size_t)info->sample_size);
    else if (info->sample_size == 4)
        expand(from, samples, channels, &(float){1}, 4, to, count);
    else if (info->sample_size == 2)
        expand(from, samples, channels, &(uint16_t){UINT16_MAX}, 2, to, count);
    else
        expand(from, samples, channels, &(uint8_t){UINT8_MAX}, 1, to, count);
}

static bool has_at(Bytes file, size_t offset, const char *signature) {
    return bytes_left(file) >= offset + strlen(signature) &&
           memcmp(file.at + offset, signature, strlen(signature)) == 0;
}

static bool starts_with(Bytes file, const char *signature) {
    return has_at(file, 0, signature);
}

static bool has_one_of(Bytes file, size_t offset, const char *choices) {
    return bytes_number(file, offset, 1) && strchr(choices, file.at[offset]);
}

// It has no signature, so this goes by its palette's type, its own type and its depth.
static bool is_tga(Bytes file) {
    return bytes_left(file) >= 18 && file.at[1] <= 1 && has_one_of(file, 2, "\1\2\3\x9\xA\xB") &&
           has_one_of(file, 16, "\x8\xF\x10\x18\x20");
}

static bool read_file(const void *bytes, size_t size, PictureInfo *info, void *pixels,
                      Error *error) {
    Bytes file = {bytes, (const uint8_t *)bytes + size};
    if (starts_with(file, "\x89PNG\r\n\x1A\n"))
        return picture_read_png(file, info, pixels, error);
    if (starts_with(file, "\xFF\xD8"))
        return picture_read_jpeg(file, info, pixels, error);
    if (starts_with(file, "#?RADIANCE\n") || starts_with(file, "#?RGBE\n"))
        return picture_read_hdr(file, info, pixels, error);
    if (starts_with(file, "v/1\1"))
        return picture_read_exr(file, info, pixels, error);
    if ((starts_with(file, "II") && has_one_of(file, 2, "*+")) ||
        (starts_with(file, "MM") && has_one_of(file, 3, "*+")))
        return picture_read_tiff(file, info, pixels, error);
    if (starts_with(file, "RIFF") && has_at(file, 8, "WEBP"))
        return picture_read_webp(file, info, pixels, error);
    if (starts_with(file, "P") && has_one_of(file, 1, "123456Ff"))
        return picture_read_pnm(file, info, pixels, error);
    if (starts_with(file, "GIF8"))
        return picture_read_gif(file, info, pixels, error);
    if (starts_with(file, "BM"))
        return picture_read_bmp(file, info, pixels, error);
    if (is_tga(file))
        return picture_read_tga(file, info, pixels, error);
    return error_set(error, "its content is not PNG, JPEG or another picture that Kiln reads; "
                            "export it as one");
}

bool picture_inspect(const void *bytes, size_t size, PictureInfo *info, Error *error) {
    *info = (PictureInfo){.channels = 4, .sample_size = 1, .orientation = 1};
    return read_file(bytes, size, info, NULL, error);
}

bool picture_decode_into(const void *bytes, size_t size, const PictureInfo *info, void *pixels,
                         Error *error) {
    PictureInfo copy = *info;
    return read_file(bytes, size, &copy, pixels, error);
}

void *picture_decode(const void *bytes, size_t size, const PictureInfo *info, Error *error) {
    void *pixels = allocate(info->height * picture_row_size(info), error);
    if (pixels && picture_decode_into(bytes, size, info, pixels, error))
        return pixels;
    free(pixels);
    return NULL;
}
