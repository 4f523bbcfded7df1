// The data window of an OpenEXR file's first part, through OpenEXR's C library.
#include "formats/picture_kinds.h"

#include <openexr.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(exr_add_channel)                                                                             \
    X(exr_add_part)                                                                                \
    X(exr_decoding_choose_default_routines)                                                        \
    X(exr_decoding_destroy)                                                                        \
    X(exr_decoding_initialize)                                                                     \
    X(exr_decoding_run)                                                                            \
    X(exr_decoding_update)                                                                         \
    X(exr_encoding_choose_default_routines)                                                        \
    X(exr_encoding_destroy)                                                                        \
    X(exr_encoding_initialize)                                                                     \
    X(exr_encoding_run)                                                                            \
    X(exr_finish)                                                                                  \
    X(exr_get_channels)                                                                            \
    X(exr_get_data_window)                                                                         \
    X(exr_get_default_error_message)                                                               \
    X(exr_get_scanlines_per_chunk)                                                                 \
    X(exr_get_storage)                                                                             \
    X(exr_get_tile_sizes)                                                                          \
    X(exr_initialize_required_attr_simple)                                                         \
    X(exr_read_scanline_chunk_info)                                                                \
    X(exr_read_tile_chunk_info)                                                                    \
    X(exr_start_read)                                                                              \
    X(exr_start_write)                                                                             \
    X(exr_write_header)                                                                            \
    X(exr_write_scanline_chunk_info)
#define ENTRY(name) {#name, &lib.name},

static struct {
    bool is_loaded;
    FUNCTIONS(LIBRARY_MEMBER)
} lib;

enum {
    GREY = 4, // After the four lanes.
    UNUSUAL_STRIDE = 1 << 30
};

static void ignore_error(exr_const_context_t context, exr_result_t code, const char *message) {
    (void)context, (void)code, (void)message;
}

static int64_t read_bytes(exr_const_context_t context, void *stream, void *to, uint64_t size,
                          uint64_t offset, exr_stream_error_func_ptr_t report) {
    (void)context, (void)report;
    return (int64_t)picture_stream_read(stream, offset, to, size);
}

static int64_t write_bytes(exr_const_context_t context, void *stream, const void *from,
                           uint64_t size, uint64_t offset, exr_stream_error_func_ptr_t report) {
    (void)context, (void)report;
    return (int64_t)picture_stream_write(stream, offset, from, size);
}

static int64_t measure(exr_const_context_t context, void *stream) {
    (void)context;
    return (int64_t)((PictureStream *)stream)->size;
}

static bool succeeded(exr_result_t result, Error *error) {
    if (result == EXR_ERR_FEATURE_NOT_IMPLEMENTED)
        return error_set(error, "the installed OpenEXR lacks its compression; export it with ZIP");
    return !result || picture_library_failed(error, lib.exr_get_default_error_message(result));
}

static bool open_stream(exr_context_t *context, PictureStream *stream, Error *error) {
    if (!package_load(KILN_OPENEXR, (LibraryFunction[]){FUNCTIONS(ENTRY){0}}, &lib.is_loaded,
                      "openexr (libopenexr-dev on Debian and Ubuntu)", error))
        return false;
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = ignore_error;
    setup.user_data = stream;
    if (stream->output) {
        setup.write_fn = write_bytes;
        return succeeded(lib.exr_start_write(context, "EXR", EXR_WRITE_FILE_DIRECTLY, &setup),
                         error);
    }
    setup.read_fn = read_bytes;
    setup.size_fn = measure;
    return succeeded(lib.exr_start_read(context, "EXR", &setup), error);
}

// Finds the channel for each lane, or -1. Those without a layer's name come first, then the first
// layer with red, then a channel that is alone.
static bool choose_channels(const exr_attr_chlist_t *list, int chosen[GREY + 1], Error *error) {
    const char *layer = NULL;
    size_t length = 0;
    for (int i = 0; i < list->num_channels; i++) {
        const char *name = list->entries[i].name.str, *dot = strrchr(name, '.');
        if (list->entries[i].x_sampling != 1 || list->entries[i].y_sampling != 1)
            return error_set(error, "it has subsampled channels; export it as RGB");
        if (dot ? !layer && strcmp(dot, ".R") == 0 : name[0] && !name[1] && strchr("RGBY", name[0]))
            layer = name, length = strlen(name) - 1;
    }
    for (int lane = 0; lane <= GREY; lane++) {
        chosen[lane] = lane == GREY && !layer ? 0 : -1;
        for (int i = 0; layer && i < list->num_channels; i++) {
            const char *name = list->entries[i].name.str;
            if (strncmp(name, layer, length) == 0 && name[length] == "RGBAY"[lane] &&
                !name[length + 1])
                chosen[lane] = i;
        }
    }
    if (chosen[0] >= 0 || chosen[1] >= 0 || chosen[2] >= 0)
        chosen[GREY] = -1;
    return layer || list->num_channels == 1 ||
           error_set(error, "it has no channel R, G, B or Y; export it with those");
}

static void describe_channel(exr_coding_channel_info_t *channel, const float *first,
                             const PictureInfo *info) {
    channel->encode_from_ptr = (const uint8_t *)first; // In a union with decode_to_ptr.
    channel->user_data_type = EXR_PIXEL_FLOAT;
    channel->user_bytes_per_element = sizeof(float);
    channel->user_pixel_stride = info->channels * (int)sizeof(float);
    channel->user_line_stride = (int32_t)picture_row_size(info);
}

static void fill_absent_lanes(const int chosen[], float *row, size_t count) {
    for (size_t lane = chosen[GREY] >= 0; lane < 4; lane++)
        for (size_t x = 0; chosen[lane] < 0 && x < count; x++)
            row[4 * x + lane] = lane == 3 ? 1 : chosen[GREY] >= 0 ? row[4 * x] : 0;
}

static exr_result_t read_chunk(exr_context_t context, const exr_chunk_info_t *chunk,
                               exr_decode_pipeline_t *pipeline, const int chosen[],
                               const PictureInfo *info, float *first) {
    exr_result_t result = pipeline->channels
                              ? lib.exr_decoding_update(context, 0, chunk, pipeline)
                              : lib.exr_decoding_initialize(context, 0, chunk, pipeline);
    // OpenEXR 3.1 picks a routine that mixes up the channels if it sees that they are interleaved,
    // and expands B44 chunks that were stored as they are.
    for (int lane = 0; !result && lane <= GREY; lane++)
        if (chosen[lane] >= 0) {
            describe_channel(&pipeline->channels[chosen[lane]], first + lane % GREY, info);
            pipeline->channels[chosen[lane]].user_pixel_stride = UNUSUAL_STRIDE;
        }
    result = result ? result : lib.exr_decoding_choose_default_routines(context, 0, pipeline);
    for (int i = 0; !result && i < pipeline->channel_count; i++)
        pipeline->channels[i].user_pixel_stride = 4 * sizeof(float);
    if (chunk->packed_size == chunk->unpacked_size)
        pipeline->decompress_fn = NULL;
    result = result ? result : lib.exr_decoding_run(context, 0, pipeline);
    for (int y = 0; !result && y < chunk->height; y++)
        fill_absent_lanes(chosen, first + 4 * info->width * y, chunk->width);
    return result;
}

static exr_result_t read_chunks(exr_context_t context, bool is_tiled, int top, const int chosen[],
                                const PictureInfo *info, float *pixels) {
    int32_t width = (int32_t)info->width, height = 0;
    exr_result_t result = is_tiled ? lib.exr_get_tile_sizes(context, 0, 0, 0, &width, &height)
                                   : lib.exr_get_scanlines_per_chunk(context, 0, &height);
    exr_decode_pipeline_t pipeline = EXR_DECODE_PIPELINE_INITIALIZER;
    for (int y = 0; !result && (size_t)y < info->height; y += height)
        for (int x = 0; !result && (size_t)x < info->width; x += width) {
            exr_chunk_info_t chunk;
            result = is_tiled ? lib.exr_read_tile_chunk_info(context, 0, x / width, y / height, 0,
                                                             0, &chunk)
                              : lib.exr_read_scanline_chunk_info(context, 0, top + y, &chunk);
            if (!result && ((size_t)chunk.width != MIN((size_t)width, info->width - x) ||
                            (size_t)chunk.height != MIN((size_t)height, info->height - y)))
                result = EXR_ERR_BAD_CHUNK_LEADER;
            if (!result)
                result = read_chunk(context, &chunk, &pipeline, chosen, info,
                                    pixels + 4 * (y * info->width + x));
        }
    lib.exr_decoding_destroy(context, &pipeline);
    return result;
}

static bool decode(exr_context_t context, PictureInfo *info, float *pixels, Error *error) {
    exr_attr_box2i_t window;
    exr_storage_t storage;
    const exr_attr_chlist_t *channels;
    int chosen[GREY + 1] = {0};
    if (!succeeded(lib.exr_get_data_window(context, 0, &window), error) ||
        !succeeded(lib.exr_get_storage(context, 0, &storage), error) ||
        !succeeded(lib.exr_get_channels(context, 0, &channels), error))
        return false;
    if (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED)
        return error_set(error, "it has deep pixels; export it flattened");
    info->width = (size_t)((int64_t)window.max.x - window.min.x + 1);
    info->height = (size_t)((int64_t)window.max.y - window.min.y + 1);
    info->sample_size = 4;
    if (!picture_check_size(info, error) || !choose_channels(channels, chosen, error))
        return false;
    if (!pixels)
        return true;
    bool is_tiled = storage == EXR_STORAGE_TILED;
    if (!succeeded(read_chunks(context, is_tiled, window.min.y, chosen, info, pixels), error))
        return false;
    return true;
}

bool picture_read_exr(Bytes file, PictureInfo *info, uint8_t *pixels, Error *error) {
    PictureStream stream = {.bytes = file.at, .size = bytes_left(file)};
    exr_context_t context = NULL;
    if (!open_stream(&context, &stream, error))
        return false;
    bool is_read = decode(context, info, (float *)pixels, error);
    lib.exr_finish(&context);
    return is_read;
}

static exr_result_t write_chunk(exr_context_t context, int y, const char *names,
                                const PictureInfo *info, const float *first) {
    exr_chunk_info_t chunk;
    exr_encode_pipeline_t pipeline = EXR_ENCODE_PIPELINE_INITIALIZER;
    exr_result_t result = lib.exr_write_scanline_chunk_info(context, 0, y, &chunk);
    result = result ? result : lib.exr_encoding_initialize(context, 0, &chunk, &pipeline);
    for (int i = 0; !result && i < pipeline.channel_count; i++) {
        const char *name = pipeline.channels[i].channel_name;
        describe_channel(&pipeline.channels[i], first + strcspn(names, name), info);
    }
    result = result ? result : lib.exr_encoding_choose_default_routines(context, 0, &pipeline);
    result = result ? result : lib.exr_encoding_run(context, 0, &pipeline);
    lib.exr_encoding_destroy(context, &pipeline);
    return result;
}

static exr_result_t encode(exr_context_t context, const PictureInfo *info, const float *pixels) {
    const char *names = (const char *[]){"Y", "YA", "RGB", "RGBA"}[info->channels - 1];
    int part, rows = 0, height = (int)info->height;
    exr_result_t result = lib.exr_add_part(context, NULL, EXR_STORAGE_SCANLINE, &part);
    if (!result)
        result = lib.exr_initialize_required_attr_simple(context, 0, (int)info->width, height,
                                                         EXR_COMPRESSION_ZIP);
    for (const char *name = names; !result && *name; name++)
        result = lib.exr_add_channel(context, 0, (char[]){*name, 0}, EXR_PIXEL_FLOAT,
                                     EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1);
    result = result ? result : lib.exr_write_header(context);
    result = result ? result : lib.exr_get_scanlines_per_chunk(context, 0, &rows);
    for (int y = 0; !result && y < height; y += rows)
        result = write_chunk(context, y, names, info, pixels + y * info->width * info->channels);
    return result;
}

bool picture_write_exr(FILE *file, const PictureInfo *info, const float *pixels, Error *error) {
    PictureStream stream = {.output = file};
    exr_context_t context = NULL;
    if (!open_stream(&context, &stream, error))
        return false;
    exr_result_t result = encode(context, info, pixels), last = lib.exr_finish(&context);
    return (!result && !last) ||
           error_set(error, "OpenEXR cannot encode the picture: %s",
                     lib.exr_get_default_error_message(result ? result : last));
}
