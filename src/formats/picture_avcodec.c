// BMP, TGA and the first frame of a GIF, through FFmpeg's libavcodec.
#include "formats/picture_kinds.h"

#include "data/pixels.h"

#include <libavcodec/avcodec.h>
#include <libavutil/pixdesc.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(av_frame_alloc)                                                                              \
    X(av_frame_free)                                                                               \
    X(av_log_set_level)                                                                            \
    X(av_pix_fmt_desc_get)                                                                         \
    X(av_read_image_line)                                                                          \
    X(avcodec_alloc_context3)                                                                      \
    X(avcodec_find_decoder)                                                                        \
    X(avcodec_free_context)                                                                        \
    X(avcodec_open2)                                                                               \
    X(avcodec_receive_frame)                                                                       \
    X(avcodec_send_packet)
#define ENTRY(name) {#name, &av.name},

static struct {
    bool is_loaded;
    FUNCTIONS(LIBRARY_MEMBER)
} av;

static void convert_bytes(const uint8_t *from, const AVPixFmtDescriptor *format, uint8_t *to,
                          int count) {
    const AVComponentDescriptor *lanes = format->comp;
    bool is_grey = format->nb_components < 3;
    int red = lanes[0].offset, green = lanes[is_grey ? 0 : 1].offset, step = lanes[0].step;
    int blue = lanes[is_grey ? 0 : 2].offset, alpha = lanes[format->nb_components - 1].offset;
    uint8_t opaque = format->flags & AV_PIX_FMT_FLAG_ALPHA ? 0 : UINT8_MAX;
    for (; count > 0; count--, from += step, to += 4)
        memcpy(to, (uint8_t[]){from[red], from[green], from[blue], from[alpha] | opaque}, 4);
}

static void convert_row(const AVFrame *frame, int y, uint8_t *to) {
    const AVPixFmtDescriptor *format = av.av_pix_fmt_desc_get(frame->format);
    const uint8_t *from = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
    if (frame->format == AV_PIX_FMT_PAL8) {
        for (int x = 0; x < frame->width; x++, to += 4) {
            uint32_t color = ((const uint32_t *)frame->data[1])[from[x]];
            memcpy(to, (uint8_t[]){color >> 16, color >> 8, color, color >> 24}, 4);
        }
    } else if (format->comp[0].depth == 8) {
        convert_bytes(from, format, to, frame->width);
    } else { // RGB in 16 bits.
        for (int i = 0; i < 4 * frame->width; i++) {
            bool is_color = i % 4 < MIN(format->nb_components, 3);
            int full = is_color ? (1 << format->comp[i % 4].depth) - 1 : 1;
            uint16_t value = 1;
            if (is_color)
                av.av_read_image_line(&value, (const uint8_t **)frame->data, frame->linesize,
                                      format, i / 4, y, i % 4, 1, 0);
            to[i] = (uint8_t)((value * UINT8_MAX + full / 2) / full);
        }
    }
}

static bool decode(enum AVCodecID id, Bytes file, const PictureInfo *info, uint8_t *pixels,
                   Error *error) {
    if (!picture_check_size(info, error))
        return false;
    if (!pixels)
        return true;
    if (!package_load(KILN_AVCODEC, (LibraryFunction[]){FUNCTIONS(ENTRY){0}}, &av.is_loaded,
                      "ffmpeg", error))
        return false;
    av.av_log_set_level(AV_LOG_QUIET);
    AVCodecContext *context = av.avcodec_alloc_context3(av.avcodec_find_decoder(id));
    AVFrame *frame = av.av_frame_alloc();
    // It has no `buf`, so libavcodec copies it, with the padding that it needs.
    AVPacket packet = {.data = (uint8_t *)file.at, .size = (int)bytes_left(file)};
    if (context)
        context->err_recognition = AV_EF_EXPLODE;
    bool is_read = context && frame && av.avcodec_open2(context, NULL, NULL) == 0 &&
                   av.avcodec_send_packet(context, &packet) == 0 &&
                   av.avcodec_receive_frame(context, frame) == 0 &&
                   (size_t)frame->width == info->width && (size_t)frame->height == info->height;
    for (int y = 0; is_read && y < frame->height; y++)
        convert_row(frame, y, pixels + (size_t)y * picture_row_size(info));
    av.av_frame_free(&frame);
    av.avcodec_free_context(&context);
    return is_read || picture_lacks_pixels(error);
}

static bool has_alpha(const uint8_t *pixels, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (pixels[4 * i + 3])
            return true;
    return false;
}

// Most files are rows of BGR or BGRA. Those need neither libavcodec's start nor its two copies.
static bool read_plain_bmp(Bytes file, const PictureInfo *info, uint8_t *pixels) {
    size_t start = bytes_number(file, 10, 4), header = bytes_number(file, 14, 4);
    size_t bits = bytes_number(file, 28, 2), compression = bytes_number(file, 30, 4);
    size_t size = bits / 8, row_size = roundup(size * info->width, 4);
    bool has_usual_masks =
        compression == 3 && bits == 32 && header >= 56 && start >= 70 &&
        start <= bytes_left(file) &&
        memcmp(file.at + 54, "\0\0\xFF\0\0\xFF\0\0\xFF\0\0\0\0\0\0\xFF", 16) == 0;
    if (header < 40 || start < 14 + header || start + row_size * info->height > bytes_left(file) ||
        !(has_usual_masks || (compression == 0 && (bits == 24 || bits == 32))))
        return false;
    // Many programs leave alpha 0 throughout.
    bool is_opaque = size == 3 || !has_alpha(file.at + start, info->width * info->height);
    PixelLayout stored = {SCALAR_UCHAR, size, is_opaque ? "bgr" : "bgra", UINT8_MAX,
                          row_size - size * info->width};
    PixelLayout rgba = {SCALAR_UCHAR, 4, "rgba", UINT8_MAX, 0};
    int orientation = (int32_t)bytes_number(file, 22, 4) < 0 ? 1 : 4;
    pixels_convert(file.at + start, &stored, pixels, &rgba, info->width, info->height, orientation);
    return true;
}

bool picture_read_bmp(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    bool is_old = bytes_number(file, 14, 4) == 12;
    info->width = bytes_number(file, 18, is_old ? 2 : 4);
    info->height = is_old ? bytes_number(file, 20, 2) : labs((int32_t)bytes_number(file, 22, 4));
    if (bytes_left(file) < 26 || bytes_left(file) < bytes_number(file, 2, 4))
        return picture_is_truncated(error);
    return (pixels && read_plain_bmp(file, info, pixels)) ||
           decode(AV_CODEC_ID_BMP, file, info, pixels, error);
}

// libavcodec makes up the end of a picture in runs, so this counts them.
static bool has_all_runs(Bytes file, size_t count) {
    size_t at = 18 + file.at[0] + file.at[1] * bytes_number(file, 5, 2) * ((file.at[7] + 1U) / 8);
    size_t size = (file.at[16] + 1U) / 8, done = 0;
    while (done < count && at < bytes_left(file)) {
        size_t length = (file.at[at] & 127U) + 1;
        done += length;
        at += 1 + size * (file.at[at] & 128 ? 1 : length);
    }
    return done >= count && at <= bytes_left(file);
}

bool picture_read_tga(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    info->width = bytes_number(file, 12, 2);
    info->height = bytes_number(file, 14, 2);
    if ((file.at[2] & 7) == 3 && file.at[16] != 8) // libavcodec would take it for RGB.
        return error_set(error, "a TGA of grey with alpha cannot be read; export it as RGBA");
    if (pixels && file.at[2] & 8 && !has_all_runs(file, info->width * info->height))
        return picture_is_truncated(error);
    return decode(AV_CODEC_ID_TARGA, file, info, pixels, error);
}

// Where the first frame ends, which libavcodec would also make up. It is past a truncated file.
static size_t gif_frame_end(Bytes file) {
    size_t flags = bytes_number(file, 10, 1), at = 13 + (flags & 128 ? 6U << (flags & 7) : 0);
    for (bool is_frame = false; !is_frame && at <= bytes_left(file); at++) {
        is_frame = bytes_number(file, at, 1) == ',';
        flags = bytes_number(file, at + 9, 1);
        at += is_frame ? 11 + (flags & 128 ? 6U << (flags & 7) : 0) : 2;
        while (bytes_number(file, at, 1) > 0)
            at += 1U + file.at[at];
    }
    return at;
}

bool picture_read_gif(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    info->width = bytes_number(file, 6, 2);
    info->height = bytes_number(file, 8, 2);
    if (gif_frame_end(file) > bytes_left(file))
        return picture_is_truncated(error);
    return decode(AV_CODEC_ID_GIF, file, info, pixels, error);
}
