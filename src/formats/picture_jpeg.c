// JPEG through libjpeg-turbo, which reports an error by a long jump.
#include "formats/picture_kinds.h"

#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

#include <jerror.h> // After jpeglib.h, whose version decides the messages' numbers.

enum {
    MAX_SCANS = 256, // Each is a pass over the picture, however few bytes it takes.
    MAX_SUBSAMPLED_QUALITY = 90,
    EXIF_MARKER = JPEG_APP0 + 1,
    ORIENTATION_TAG = 0x112,
    FRAME_MARKER = 0xC0,
    SCAN_MARKER = 0xDA,
    RESTART_CYCLE = 8, // Restart markers are numbered modulo this.
};

typedef struct ErrorHandler {
    struct jpeg_error_mgr manager;
    jmp_buf exit;
    Error *error;
} ErrorHandler;

static bool is_unsupported(Error *error) {
    return error_set(error, "lossless, arithmetic-coded and 12-bit JPEG cannot be read; "
                            "export it as PNG or ordinary JPEG");
}

static void fail(j_common_ptr jpeg) {
    ErrorHandler *handler = (ErrorHandler *)jpeg->err;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    int code = jpeg->err->msg_code;
    if (code == JERR_IMAGE_TOO_BIG)
        error_set(handler->error, "a JPEG picture has at most %ld x %ld pixels; use a .png",
                  JPEG_MAX_DIMENSION, JPEG_MAX_DIMENSION);
    else if (code == JERR_OUT_OF_MEMORY || !jpeg->is_decompressor)
        error_set(handler->error, "libjpeg failed: %s", message);
    else if (code == JERR_SOF_UNSUPPORTED || code == JERR_BAD_PRECISION)
        is_unsupported(handler->error);
    else if (code == JWRN_JPEG_EOF)
        picture_is_truncated(handler->error);
    else if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC)
        picture_lacks_pixels(handler->error);
    else
        picture_is_damaged(handler->error, message);
    longjmp(handler->exit, 1);
}

// libjpeg only warns when it makes up pixels. The harmless warnings are for what cameras write.
static void check_warning(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_NOT_SEQUENTIAL &&
        code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM)
        fail(jpeg);
}

static struct jpeg_error_mgr *handle_errors(ErrorHandler *handler, Error *error) {
    jpeg_std_error(&handler->manager);
    handler->manager.error_exit = fail;
    handler->manager.emit_message = check_warning;
    handler->error = error;
    return &handler->manager;
}

// 0 past the end.
static size_t tiff_number(Bytes tiff, size_t offset, size_t size) {
    size_t value = 0;
    for (size_t i = 0; i < size && offset + size <= bytes_left(tiff); i++)
        value = value << 8 | tiff.at[offset + (tiff.at[0] == 'M' ? i : size - 1 - i)];
    return value;
}

// Cameras store rows as the sensor read them, and note in Exif which way up they were held.
static boolean read_orientation(j_decompress_ptr jpeg) {
    const uint8_t *segment = jpeg->src->next_input_byte; // The whole file is in memory.
    size_t left = jpeg->src->bytes_in_buffer;
    size_t size = left >= 2 ? (size_t)segment[0] << 8 | segment[1] : 2;
    jpeg->src->skip_input_data(jpeg, (long)size); // Fails if the file ends first.
    if (size < 8 || memcmp(segment + 2, "Exif\0", 6) != 0)
        return TRUE;
    Bytes tiff = {segment + 8, segment + size};
    size_t directory = tiff_number(tiff, 4, 4);
    for (size_t i = 0; i < tiff_number(tiff, directory, 2); i++) {
        size_t entry = directory + 2 + 12 * i, value = tiff_number(tiff, entry + 8, 2);
        if (entry + 12 > bytes_left(tiff))
            break;
        if (tiff_number(tiff, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            ((PictureInfo *)jpeg->client_data)->orientation = (int)value;
    }
    return TRUE;
}

static void limit_scans(j_common_ptr jpeg) {
    ErrorHandler *handler = (ErrorHandler *)jpeg->err;
    if (((j_decompress_ptr)jpeg)->input_scan_number > MAX_SCANS) {
        error_set(handler->error, "it has more than %d scans; export it again", MAX_SCANS);
        longjmp(handler->exit, 1);
    }
}

// The inks are stored inverted, as Photoshop writes them.
static void cmyk_to_rgba(uint8_t *pixels, size_t count) {
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        for (int i = 0; i < 3; i++)
            pixel[i] = (uint8_t)((pixel[i] * pixel[3] + 127) / 255);
        pixel[3] = 255;
    }
}

static J_COLOR_SPACE color_space(const PictureInfo *info) {
    return info->channels == 1 ? JCS_GRAYSCALE : JCS_EXT_RGBA;
}

static bool decode(j_decompress_ptr jpeg, Bytes file, PictureInfo *info, uint8_t *pixels) {
    ErrorHandler *handler = (ErrorHandler *)jpeg->err;
    if (setjmp(handler->exit))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, file.at, bytes_left(file));
    jpeg_set_marker_processor(jpeg, EXIF_MARKER, read_orientation);
    jpeg_read_header(jpeg, TRUE);
    info->width = jpeg->image_width;
    info->height = jpeg->image_height;
    info->is_grey = jpeg->num_components == 1;
    if (jpeg->arith_code) // Nothing shows when such data is cut short.
        return is_unsupported(handler->error);
    if (!picture_check_size(info, handler->error))
        return false;
    if (!pixels)
        return true;

    struct jpeg_progress_mgr progress = {.progress_monitor = limit_scans};
    jpeg->progress = &progress;
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : color_space(info);
    jpeg_start_decompress(jpeg);
    for (int i = 0; i < jpeg->num_components; i++)
        if (!jpeg->comp_info[i].quant_table) // No scan had that component.
            return picture_lacks_pixels(handler->error);
    for (size_t y = 0; y < info->height; y++)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){pixels + y * picture_row_size(info)}, 1);
    if (jpeg->out_color_space == JCS_CMYK)
        cmyk_to_rgba(pixels, info->width * info->height);
    jpeg_finish_decompress(jpeg);
    return true;
}

bool picture_read_jpeg(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    ErrorHandler handler;
    struct jpeg_decompress_struct jpeg = {.err = handle_errors(&handler, error),
                                          .client_data = info};
    bool is_read = decode(&jpeg, file, info, pixels);
    jpeg_destroy_decompress(&jpeg);
    return is_read;
}

static int block_height(const PictureInfo *info, int quality) {
    return info->channels == 1 || quality > MAX_SUBSAMPLED_QUALITY ? DCTSIZE : 2 * DCTSIZE;
}

static bool encode(j_compress_ptr jpeg, FILE *file, const Strip *strip) {
    const PictureInfo *info = strip->info;
    if (setjmp(((ErrorHandler *)jpeg->err)->exit))
        return false;
    jpeg_create_compress(jpeg);
    if (info->height > JPEG_MAX_DIMENSION)
        ERREXIT1(jpeg, JERR_IMAGE_TOO_BIG, JPEG_MAX_DIMENSION);
    jpeg_stdio_dest(jpeg, file);
    jpeg->image_width = (JDIMENSION)info->width;
    jpeg->image_height = (JDIMENSION)strip->rows;
    jpeg->input_components = info->channels;
    jpeg->in_color_space = color_space(info);
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, strip->quality, TRUE);
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor =
        block_height(info, strip->quality) / DCTSIZE;
    jpeg->restart_in_rows = !strip->is_first || !strip->is_last;
    jpeg_start_compress(jpeg, TRUE);
    for (size_t y = 0; y < strip->rows; y++)
        jpeg_write_scanlines(jpeg,
                             &(JSAMPROW){(uint8_t *)strip->pixels + y * picture_row_size(info)}, 1);
    jpeg_finish_compress(jpeg);
    return true;
}

static bool encode_strip(Strip *strip, Error *error) {
    ErrorHandler handler;
    struct jpeg_compress_struct jpeg = {.err = handle_errors(&handler, error)};
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, &strip->size);
    error_set(error, "no memory for the picture's file");
    bool is_written = file && encode(&jpeg, file, strip);
    jpeg_destroy_compress(&jpeg);
    bool is_closed = file && fclose(file) == 0;
    strip->bytes = (uint8_t *)bytes;
    return is_written && is_closed && bytes;
}

static uint8_t *after_segment(uint8_t *segment) {
    return segment + 2 + (segment[2] << 8 | segment[3]);
}

// For a file that libjpeg has written.
static uint8_t *find_segment(uint8_t *file, int marker) {
    uint8_t *segment = file + 2;
    while (segment[1] != marker)
        segment = after_segment(segment);
    return segment;
}

// Each strip is a file with the same tables, and a restart after each row of blocks. So their scans
// can follow one another under the first's header.
bool picture_write_jpeg(FILE *file, const PictureInfo *info, const uint8_t *pixels, int quality,
                        Error *error) {
    Strips strips;
    size_t rows = RESTART_CYCLE * (size_t)block_height(info, quality);
    if (!picture_encode_strips(&strips, (Strip){info, pixels, .quality = quality}, rows,
                               encode_strip, error))
        return false;
    memcpy(find_segment(strips.list[0].bytes, FRAME_MARKER) + 5,
           (uint8_t[]){info->height >> 8, info->height}, 2);
    for (const Strip *strip = strips.list; strip < strips.list + strips.count; strip++) {
        uint8_t *start = strip->bytes, *end = start + strip->size;
        if (!strip->is_first)
            start = after_segment(find_segment(start, SCAN_MARKER));
        end[-1] = strip->is_last ? JPEG_EOI : JPEG_RST0 + RESTART_CYCLE - 1;
        fwrite(start, 1, (size_t)(end - start), file);
    }
    picture_free_strips(&strips);
    return true;
}
