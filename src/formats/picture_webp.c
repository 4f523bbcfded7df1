// WebP through libwebp.
#include "formats/picture_kinds.h"

#include <webp/decode.h>

#define FUNCTIONS(X) X(WebPDecodeRGBAInto) X(WebPGetFeaturesInternal)
#define ENTRY(name) {#name, &webp.name},

static struct {
    bool is_loaded;
    FUNCTIONS(LIBRARY_MEMBER)
} webp;

bool picture_read_webp(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    if (!package_load(KILN_WEBP, (LibraryFunction[]){FUNCTIONS(ENTRY){0}}, &webp.is_loaded,
                      "libwebp (libwebp-dev on Debian and Ubuntu)", error))
        return false;
    if (bytes_left(file) < 8 + (size_t)bytes_number(file, 4, 4))
        return picture_is_truncated(error);
    WebPBitstreamFeatures features;
    if (webp.WebPGetFeaturesInternal(file.at, bytes_left(file), &features,
                                     WEBP_DECODER_ABI_VERSION) != VP8_STATUS_OK)
        return picture_is_damaged(error, "its header is not valid");
    if (features.has_animation)
        return error_set(error, "it is an animation; export one frame of it");
    info->width = (size_t)features.width;
    info->height = (size_t)features.height;
    if (!picture_check_size(info, error))
        return false;
    size_t row = picture_row_size(info);
    return !pixels ||
           webp.WebPDecodeRGBAInto(file.at, bytes_left(file), pixels, row * info->height,
                                   (int)row) ||
           picture_lacks_pixels(error);
}
