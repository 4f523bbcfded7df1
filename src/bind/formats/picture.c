// Picture files.
#include "formats/picture.h"
#include "bind/data/repack.h"
#include "bind/os/file.h"
#include "data/pixels.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Class ENCODED_CLASS = {"encoded picture", free};

// Of the pixels in the first four arguments. False, with `error` filled in, for a size past the
// limit.
static bool check_png(lua_State *L, PictureInfo *info, Error *error) {
    size_t size;
    luaL_checklstring(L, 1, &size);
    lua_Integer width = luaL_checkinteger(L, 2), height = luaL_checkinteger(L, 3);
    lua_Integer channels = luaL_checkinteger(L, 4);
    luaL_argcheck(L, channels >= 1 && channels <= 4, 4, "must be 1 to 4");
    if (width < 1 || height < 1 || width > MAX_PICTURE_BYTES / channels / height)
        return error_set(error, "a PNG file holds from one pixel to 1 GiB of them");
    luaL_argcheck(L, size == (size_t)(width * height * channels), 1, "wrong length");
    *info = (PictureInfo){(size_t)width, (size_t)height, (int)channels, .sample_size = 1};
    return true;
}

static int encode_png(lua_State *L) {
    PictureInfo info;
    Error error;
    if (!check_png(L, &info, &error))
        return bind_failure(L, &error);
    Box *box = object_push(L, &ENCODED_CLASS);
    lua_toclose(L, -1);
    size_t size;
    box->pointer = picture_encode(PICTURE_PNG, &info, lua_tostring(L, 1), 0, &size, &error);
    if (!box->pointer)
        return bind_failure(L, &error);
    lua_pushlstring(L, box->pointer, size);
    return 1;
}

// A PNG file that another thread is saving.
typedef struct Saving {
    Task task;
    PictureInfo info;
    const char *pixels; // The box's anchor.
    bool is_saved;
    Error error;
    char path[];
} Saving;

static void join_saving(void *saving) {
    task_join(&((Saving *)saving)->task);
}

static const Class SAVING_CLASS = {"picture being saved", join_saving};

// The file is begun last, so that Ctrl-C seldom finds one half written.
static void save_png(void *data) {
    Saving *job = data;
    Error *error = &job->error;
    size_t size;
    char *bytes = picture_encode(PICTURE_PNG, &job->info, job->pixels, 0, &size, error);
    bool replaces = access(job->path, F_OK) == 0;
    AtomicFile file;
    job->is_saved = bytes && atomic_file_open(&file, job->path, error) &&
                    atomic_file_write(&file, bytes, size, error) &&
                    atomic_file_commit(&file, replaces, error);
    free(bytes);
}

static int start_saving(lua_State *L) {
    size_t length;
    const char *path = luaL_checklstring(L, 5, &length);
    Box *box = object_push_sized(L, &SAVING_CLASS, sizeof(Saving) + length + 1);
    Saving *job = (Saving *)(box + 1);
    if (!check_png(L, &job->info, &job->error))
        return bind_failure(L, &job->error);
    memcpy(job->path, path, length + 1);
    job->pixels = lua_tostring(L, 1);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, OBJECT_ANCHOR);
    task_start(&job->task, save_png, job);
    box->pointer = job;
    return 1;
}

static int finish_saving(lua_State *L) {
    Saving *job = object_check(L, 1, &SAVING_CLASS);
    task_join(&job->task);
    lua_pushnil(L);
    lua_setiuservalue(L, 1, OBJECT_ANCHOR); // A finalizer would hold the pixels for one more cycle.
    return bind_outcome(L, job->is_saved, &job->error);
}

static const char *const KINDS[] = {"png", "jpeg", "hdr", "tiff", "exr", NULL};

static PixelLayout check_layout(lua_State *L, int table) {
    PixelLayout layout = {.scalar = repack_scalar_field(L, table, "scalar"),
                          .size = bind_size_field(L, table, "size"),
                          .channels = bind_string_field(L, table, "channels"),
                          .full = (double)bind_size_field(L, table, "full")};
    size_t lanes = layout.channels ? strlen(layout.channels) : 0;
    size_t sample = scalar_size(layout.scalar);
    luaL_argcheck(L, lanes >= 1 && lanes * sample <= layout.size && layout.size <= 4 * sample,
                  table, "not a possible pixel");
    return layout;
}

static PixelLayout layout_in_file(size_t sample_size, const char *channels) {
    size_t size = sample_size * strlen(channels);
    if (sample_size == 4)
        return (PixelLayout){SCALAR_FLOAT, size, channels, 1, 0};
    if (sample_size == 2)
        return (PixelLayout){SCALAR_USHORT, size, channels, UINT16_MAX, 0};
    return (PixelLayout){SCALAR_UCHAR, size, channels, UINT8_MAX, 0};
}

// A string, or all of a host array.
static const void *check_content(lua_State *L, size_t *size) {
    if (lua_type(L, 1) == LUA_TSTRING)
        return lua_tolstring(L, 1, size);
    *size = ((const HostBlock *)object_check(L, 1, &HOST_CLASS))->size;
    return host_check_span(L, 1, 0, *size);
}

static int inspect(lua_State *L) {
    size_t size;
    const void *file = check_content(L, &size);
    PictureInfo info;
    Error error;
    if (!picture_inspect(file, size, &info, &error))
        return bind_failure(L, &error);
    lua_newtable(L);
    bool is_turned = info.orientation >= 5;
    bind_set_integer(L, "width", (lua_Integer)(is_turned ? info.height : info.width));
    bind_set_integer(L, "height", (lua_Integer)(is_turned ? info.width : info.height));
    bind_set_integer(L, "bits", 8 * (lua_Integer)info.sample_size);
    return 1;
}

static int decode(lua_State *L) {
    size_t size;
    PixelLayout wanted = check_layout(L, 3);
    const void *file = check_content(L, &size);
    PictureInfo info;
    Error error;
    if (!picture_inspect(file, size, &info, &error))
        return bind_failure(L, &error);
    info.channels = info.is_grey && strcmp(wanted.channels, "rgba") != 0 ? 1 : 4;
    PixelLayout stored =
        layout_in_file((size_t)info.sample_size, info.channels == 1 ? "l" : "rgba");
    void *target = repack_check_elements(L, 2, info.width * info.height, wanted.size);
    if (info.orientation == 1 && pixels_are_alike(&stored, &wanted))
        return bind_outcome(L, picture_decode_into(file, size, &info, target, &error), &error);
    void *pixels = picture_decode(file, size, &info, &error);
    if (!pixels)
        return bind_failure(L, &error);
    pixels_convert(pixels, &stored, target, &wanted, info.width, info.height, info.orientation);
    free(pixels);
    lua_pushboolean(L, true);
    return 1;
}

static int append(lua_State *L) {
    enum {
        PIXELS = 1,
        LAYOUT,
        REQUEST,
        OUTPUT
    };
    PictureKind kind = (PictureKind)bind_choice_field(L, REQUEST, "kind", NULL, KINDS);
    size_t width = bind_size_field(L, REQUEST, "width");
    size_t height = bind_size_field(L, REQUEST, "height");
    lua_Integer bits = kind == PICTURE_JPEG ? 8 : bind_integer_field(L, REQUEST, "bits");
    int quality = (int)bind_integer_field(L, REQUEST, "quality");
    const char *channels = bind_string_field(L, REQUEST, "channels");
    luaL_argcheck(L, channels && *channels && strlen(channels) <= 4, REQUEST, "bad channels");
    PixelLayout held = check_layout(L, LAYOUT);
    bool is_float =
        kind == PICTURE_HDR || kind == PICTURE_EXR || (kind == PICTURE_TIFF && bits == 32);
    int sample_size = is_float ? 4 : bits == 16 ? 2 : 1;
    PixelLayout stored = layout_in_file((size_t)sample_size, channels);
    luaL_argcheck(L, width && height && width <= 2UL * MAX_PICTURE_BYTES / stored.size / height,
                  REQUEST, "bad size");

    const void *pixels = repack_check_elements(L, PIXELS, width * height, held.size);
    AtomicFile *file = object_check(L, OUTPUT, &ATOMIC_FILE_CLASS);
    Error error;
    void *converted = NULL;
    if (!pixels_are_alike(&held, &stored)) {
        converted = allocate_undefined(width * height * stored.size, &error);
        if (!converted)
            return bind_failure(L, &error);
        pixels_convert(pixels, &held, converted, &stored, width, height, 1);
        pixels = converted;
    }
    PictureInfo info = {width, height, (int)strlen(channels), .sample_size = sample_size};
    bool is_written = picture_append(file, kind, &info, pixels, quality, &error);
    free(converted);
    return bind_outcome(L, is_written, &error);
}

int open_picture(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"inspect", inspect},
        {"decode", decode},
        {"append", append},
        {"encode_png", encode_png},
        {"start_saving", start_saving},
        {"finish_saving", finish_saving},
        {NULL, NULL},
    };
    object_define(L, &ENCODED_CLASS);
    object_define(L, &SAVING_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
