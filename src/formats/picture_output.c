// Encoding a picture of any kind, into memory or a file.
#include "formats/picture_kinds.h"

#include <stdlib.h>

static bool write_kind(FILE *file, PictureKind kind, const PictureInfo *info, const void *pixels,
                       int quality, Error *error) {
    if (kind == PICTURE_PNG)
        return picture_write_png(file, info, pixels, error);
    if (kind == PICTURE_JPEG)
        return picture_write_jpeg(file, info, pixels, quality, error);
    if (kind == PICTURE_TIFF)
        return picture_write_tiff(file, info, pixels, error);
    if (kind == PICTURE_EXR)
        return picture_write_exr(file, info, pixels, error);
    return picture_write_hdr(file, info, pixels, error);
}

char *picture_encode(PictureKind kind, const PictureInfo *info, const void *pixels, int quality,
                     size_t *size, Error *error) {
    *error = (Error){.out_of_memory = true, .message = "no memory for the picture's file"};
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, size);
    bool is_written = file && write_kind(file, kind, info, pixels, quality, error);
    if (file && fclose(file) == 0 && is_written)
        return bytes;
    free(bytes);
    return NULL;
}

typedef struct Appender {
    AtomicFile *file;
    bool has_failed;
    Error *error;
} Appender;

static ssize_t append(void *cookie, const char *bytes, size_t size) {
    Appender *to = cookie;
    to->has_failed = to->has_failed || !atomic_file_write(to->file, bytes, size, to->error);
    return to->has_failed ? 0 : (ssize_t)size;
}

bool picture_append(AtomicFile *file, PictureKind kind, const PictureInfo *info, const void *pixels,
                    int quality, Error *error) {
    if (kind == PICTURE_TIFF || kind == PICTURE_EXR) { // They seek, and the file may be a pipe.
        size_t size;
        char *bytes = picture_encode(kind, info, pixels, quality, &size, error);
        bool is_written = bytes && atomic_file_write(file, bytes, size, error);
        free(bytes);
        return is_written;
    }
    Appender appender = {file, false, error};
    FILE *stream = fopencookie(&appender, "w", (cookie_io_functions_t){.write = append});
    if (!stream)
        return error_set(error, "no memory for the picture's file");
    char buffer[1 << 16];
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    bool is_written = write_kind(stream, kind, info, pixels, quality, error);
    return fclose(stream) == 0 && is_written && !appender.has_failed;
}
