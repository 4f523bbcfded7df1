#include "base/picture_kinds.h"

#include <math.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <string.h>

bool picture_is_truncated(Error *error) {
    return error_set(error, "the file is truncated; copy or export it again");
}

bool picture_is_damaged(Error *error, const char *how) {
    return error_set(error, "the file is damaged (%s); copy or export it again", how);
}

bool picture_has_no_room(Error *error, int width, int height) {
    return error_set(error, "no memory for a picture of %d x %d", width, height);
}

bool picture_check_size(const PictureInfo *info, Error *error) {
    if (info->width == 0 || info->height == 0)
        return picture_is_damaged(error, "it has no pixels");
    if (info->width > (size_t)MAX_PICTURE_BYTES / 4 / (size_t)info->sample_size / info->height)
        return error_set(error, "%zu x %zu pixels are past the limit of 1 GiB; scale it down",
                         info->width, info->height);
    return true;
}

static bool starts_with(Bytes file, const char *signature) {
    return bytes_left(file) >= strlen(signature) &&
           memcmp(file.at, signature, strlen(signature)) == 0;
}

bool picture_inspect(const void *bytes, size_t size, PictureInfo *info, Error *error) {
    Bytes file = {bytes, (const uint8_t *)bytes + size};
    *info = (PictureInfo){.sample_size = 1, .orientation = 1};
    if (size > MAX_PICTURE_BYTES)
        return error_set(error, "it is larger than the limit of 1 GiB");
    if (starts_with(file, "\x89PNG\r\n\x1A\n"))
        return png_inspect(file, info, error);
    if (starts_with(file, "\xFF\xD8"))
        return jpeg_inspect(file, info, error);
    if (starts_with(file, "#?RADIANCE\n") || starts_with(file, "#?RGBE\n"))
        return hdr_inspect(file, info, error);
    return error_set(error, "its content is not PNG, JPEG or Radiance HDR; export it as one");
}

void *picture_decode(const void *bytes, size_t size, const PictureInfo *info, Error *error) {
    int width, height, channels;
    void *pixels;
    if (info->sample_size == 4)
        pixels = stbi_loadf_from_memory(bytes, (int)size, &width, &height, &channels, 4);
    else if (info->sample_size == 2)
        pixels = stbi_load_16_from_memory(bytes, (int)size, &width, &height, &channels, 4);
    else
        pixels = stbi_load_from_memory(bytes, (int)size, &width, &height, &channels, 4);
    if (pixels && (size_t)width == info->width && (size_t)height == info->height)
        return pixels;
    // stb_image's other reasons are often left over from trying another format.
    if (!pixels && stbi_failure_reason() && strcmp(stbi_failure_reason(), "outofmem") == 0)
        picture_has_no_room(error, (int)info->width, (int)info->height);
    else
        picture_is_damaged(error, "its pixels cannot be decoded");
    picture_free(pixels);
    return NULL;
}

void picture_free(void *pixels) {
    stbi_image_free(pixels);
}

bool picture_encode_png(const void *pixels, int width, int height, int channels, PictureSink *sink,
                        void *data, Error *error) {
    // stb_image_write adds up a row's bytes in an int, to choose its filter.
    if (width > (1 << 24) / channels - 1)
        return error_set(error, "a row of %d pixels is too long for a PNG file", width);
    return stbi_write_png_to_func(sink, data, width, height, channels, pixels, width * channels) ||
           picture_has_no_room(error, width, height);
}

bool picture_encode_jpeg(const void *pixels, int width, int height, int channels, int quality,
                         PictureSink *sink, void *data, Error *error) {
    if (width > UINT16_MAX || height > UINT16_MAX)
        return error_set(error, "a JPEG file holds at most 65535 x 65535 pixels; save a .png");
    return stbi_write_jpg_to_func(sink, data, width, height, channels, pixels, quality) ||
           picture_has_no_room(error, width, height);
}

bool picture_encode_hdr(float *pixels, int width, int height, int channels, PictureSink *sink,
                        void *data, Error *error) {
    static const float BRIGHTEST = 0x1.fep126F;
    for (size_t i = 0; i < (size_t)width * (size_t)height * (size_t)channels; i++)
        pixels[i] = pixels[i] > 0 ? fminf(pixels[i], BRIGHTEST) : 0;
    return stbi_write_hdr_to_func(sink, data, width, height, channels, pixels) ||
           picture_has_no_room(error, width, height);
}
