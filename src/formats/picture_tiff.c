// The first page of a TIFF file, through libtiff.
#include "formats/picture_kinds.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#define FUNCTIONS(X)                                                                               \
    X(TIFFClientOpen)                                                                              \
    X(TIFFClose)                                                                                   \
    X(TIFFComputeStrip)                                                                            \
    X(TIFFDefaultStripSize)                                                                        \
    X(TIFFFlush)                                                                                   \
    X(TIFFGetFieldDefaulted)                                                                       \
    X(TIFFIsTiled)                                                                                 \
    X(TIFFReadEncodedStrip)                                                                        \
    X(TIFFReadRGBAImageOriented)                                                                   \
    X(TIFFReadTile)                                                                                \
    X(TIFFSetErrorHandler)                                                                         \
    X(TIFFSetField)                                                                                \
    X(TIFFSetWarningHandler)                                                                       \
    X(TIFFWriteScanline)
#define ENTRY(name) {#name, &lib.name},

static struct {
    bool is_loaded;
    FUNCTIONS(LIBRARY_MEMBER)
} lib;

// Before version 4.5, libtiff reports errors only to a global handler.
static _Thread_local char first_error[200];

__attribute__((format(printf, 2, 0))) static void note_error(const char *module, const char *format,
                                                             va_list arguments) {
    (void)module;
    if (!first_error[0])
        vsnprintf(first_error, sizeof first_error, format, arguments);
}

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t size) {
    PictureStream *stream = handle;
    size_t count = picture_stream_read(stream, stream->position, to, (size_t)size);
    stream->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *from, tmsize_t size) {
    PictureStream *stream = handle;
    size_t count = picture_stream_write(stream, stream->position, from, (size_t)size);
    stream->position += count;
    return (tmsize_t)count;
}

static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    PictureStream *stream = handle;
    offset += origin == SEEK_CUR ? stream->position : origin == SEEK_END ? stream->size : 0;
    return stream->position = offset;
}

static toff_t measure(thandle_t handle) {
    return ((PictureStream *)handle)->size;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

static int map(thandle_t handle, void **bytes, toff_t *size) {
    *bytes = (void *)((PictureStream *)handle)->bytes;
    *size = measure(handle);
    return 1;
}

static TIFF *open_stream(PictureStream *stream, Error *error) {
    if (!package_load(KILN_TIFF, (LibraryFunction[]){FUNCTIONS(ENTRY){0}}, &lib.is_loaded,
                      "libtiff (libtiff-dev on Debian and Ubuntu)", error))
        return NULL;
    lib.TIFFSetErrorHandler(note_error);
    lib.TIFFSetWarningHandler(NULL);
    first_error[0] = '\0';
    TIFF *tiff = lib.TIFFClientOpen("TIFF", stream->output ? "w" : "r", stream, read_bytes,
                                    write_bytes, seek, close_nothing, measure, map, NULL);
    if (!tiff)
        picture_library_failed(error, first_error);
    return tiff;
}

static unsigned short_field(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    lib.TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static size_t long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    lib.TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

// A strip or a tile.
typedef struct Block {
    size_t x, y, width, height;
    size_t samples, planes; // Of a pixel in a plane; one of the two is 1.
    size_t plane_size;      // In bytes.
    uint8_t *bytes;
} Block;

static bool read_planes(TIFF *tiff, const Block *block, size_t needed) {
    for (size_t plane = 0; plane < block->planes; plane++) {
        uint8_t *to = block->bytes + plane * block->plane_size;
        tmsize_t size =
            lib.TIFFIsTiled(tiff)
                ? lib.TIFFReadTile(tiff, to, block->x, block->y, 0, plane)
                : lib.TIFFReadEncodedStrip(tiff, lib.TIFFComputeStrip(tiff, block->y, plane), to,
                                           (tmsize_t)block->plane_size);
        if (size < (tmsize_t)needed)
            return false;
    }
    return true;
}

static bool read_block(TIFF *tiff, const Block *block, size_t channels, const PictureInfo *info,
                       uint8_t *pixels) {
    size_t size = (size_t)info->sample_size, row_size = block->width * block->samples * size;
    size_t rows = MIN(block->height, info->height - block->y);
    size_t columns = MIN(block->width, info->width - block->x);
    if (!read_planes(tiff, block, rows * row_size))
        return false;
    for (size_t y = 0; y < rows; y++) {
        uint8_t *to = pixels + (block->y + y) * picture_row_size(info) + 4 * size * block->x;
        const uint8_t *from = block->bytes + y * row_size;
        picture_to_rgba(from, block->samples, MIN(channels, block->samples), info, to, columns);
        for (size_t plane = 1; plane < block->planes; plane++)
            for (size_t x = 0; x < columns; x++)
                memcpy(to + (4 * x + (channels == 2 ? 3 : plane)) * size,
                       from + plane * block->plane_size + x * size, size);
    }
    return true;
}

static bool read_samples(TIFF *tiff, size_t colors, const PictureInfo *info, uint8_t *pixels,
                         Error *error) {
    size_t samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    size_t channels = MIN(samples, colors + 1);
    bool is_planar = short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    bool is_tiled = lib.TIFFIsTiled(tiff);
    Block block = {
        .width = is_tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : info->width,
        .height = is_tiled ? long_field(tiff, TIFFTAG_TILELENGTH)
                           : MIN(long_field(tiff, TIFFTAG_ROWSPERSTRIP), info->height),
        .samples = is_planar ? 1 : samples,
        .planes = is_planar ? channels : 1,
    };
    size_t row_size = block.width * block.samples * (size_t)info->sample_size;
    if (samples < colors || !row_size || !block.height || long_field(tiff, TIFFTAG_TILEDEPTH) > 1 ||
        row_size > MAX_PICTURE_BYTES / block.planes / block.height)
        return picture_is_damaged(error, "its strips or tiles are not valid");
    block.plane_size = row_size * block.height;
    block.bytes = allocate(block.plane_size * block.planes, error);
    bool is_read = block.bytes;
    for (; is_read && block.y < info->height; block.y += block.height)
        for (block.x = 0; is_read && block.x < info->width; block.x += block.width)
            is_read = read_block(tiff, &block, channels, info, pixels) ||
                      picture_library_failed(error, first_error);
    free(block.bytes);
    return is_read;
}

static bool decode(TIFF *tiff, PictureInfo *info, uint8_t *pixels, Error *error) {
    unsigned bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE);
    unsigned format = short_field(tiff, TIFFTAG_SAMPLEFORMAT);
    unsigned space = short_field(tiff, TIFFTAG_PHOTOMETRIC);
    bool is_float = format == SAMPLEFORMAT_IEEEFP;
    bool is_plain = (space == PHOTOMETRIC_RGB || space == PHOTOMETRIC_MINISBLACK) && bits >= 8;
    bool is_known = is_float
                        ? is_plain && bits == 32
                        : format == SAMPLEFORMAT_UINT && (bits <= 8 || (is_plain && bits == 16));
    if (!is_known)
        return error_set(error,
                         "these %u-bit samples cannot be read; export it as grey or RGB, with "
                         "unsigned 8-bit or 16-bit integers or 32-bit floats",
                         bits);
    info->width = long_field(tiff, TIFFTAG_IMAGEWIDTH);
    info->height = long_field(tiff, TIFFTAG_IMAGELENGTH);
    info->sample_size = is_plain ? (int)bits / 8 : 1;
    unsigned orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    info->orientation = orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
    if (!picture_check_size(info, error))
        return false;
    if (!pixels)
        return true;
    if (is_plain)
        return read_samples(tiff, space == PHOTOMETRIC_RGB ? 3 : 1, info, pixels, error);
    // Palettes, bitmaps, CMYK and YCbCr. Asking for the file's own orientation leaves it as stored.
    uint32_t *words = (uint32_t *)pixels;
    if (!lib.TIFFReadRGBAImageOriented(tiff, info->width, info->height, words, info->orientation,
                                       1))
        return picture_library_failed(error, first_error);
    for (size_t i = 0; i < info->width * info->height; i++)
        words[i] = htole32(words[i]);
    return true;
}

bool picture_read_tiff(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    PictureStream stream = {.bytes = file.at, .size = bytes_left(file)};
    TIFF *tiff = open_stream(&stream, error);
    if (!tiff)
        return false;
    bool is_read = decode(tiff, info, pixels, error);
    lib.TIFFClose(tiff);
    return is_read;
}

bool picture_write_tiff(FILE *file, const PictureInfo *info, const uint8_t *pixels, Error *error) {
    PictureStream stream = {.output = file};
    TIFF *tiff = open_stream(&stream, error);
    if (!tiff)
        return false;
    const uint32_t fields[][2] = {
        {TIFFTAG_IMAGEWIDTH, info->width},
        {TIFFTAG_IMAGELENGTH, info->height},
        {TIFFTAG_SAMPLESPERPIXEL, info->channels},
        {TIFFTAG_BITSPERSAMPLE, 8 * info->sample_size},
        {TIFFTAG_SAMPLEFORMAT, info->sample_size == 4 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
        {TIFFTAG_PHOTOMETRIC, info->channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        lib.TIFFSetField(tiff, fields[i][0], fields[i][1]);
    lib.TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, lib.TIFFDefaultStripSize(tiff, 0));
    if (info->channels % 2 == 0)
        lib.TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){EXTRASAMPLE_UNASSALPHA});
    bool is_written = true;
    for (size_t y = 0; is_written && y < info->height; y++)
        is_written =
            lib.TIFFWriteScanline(tiff, (void *)(pixels + y * picture_row_size(info)), y, 0) == 1;
    is_written = is_written && lib.TIFFFlush(tiff);
    lib.TIFFClose(tiff);
    return is_written || error_set(error, "libtiff cannot encode the picture: %s", first_error);
}
