#include "base/picture.h"

#include <stb_image_write.h>

bool picture_encode_png(const void *pixels, int width, int height, int channels, PictureSink *sink,
                        void *data, Error *error) {
    if (!stbi_write_png_to_func(sink, data, width, height, channels, pixels, width * channels))
        return error_set(error, "no memory to encode a picture of %d x %d", width, height);
    return true;
}
