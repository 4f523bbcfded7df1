// Picture files.
#include "base/picture.h"
#include "bind/bind.h"

// stb_image_write counts bytes in an int.
static const lua_Integer MAX_PIXEL_BYTES = 1 << 30;

static void add_bytes(void *buffer, void *bytes, int size) {
    luaL_addlstring(buffer, bytes, (size_t)size);
}

static int encode_png(lua_State *L) {
    size_t size;
    const char *pixels = luaL_checklstring(L, 1, &size);
    lua_Integer width = luaL_checkinteger(L, 2), height = luaL_checkinteger(L, 3);
    lua_Integer channels = luaL_checkinteger(L, 4);
    luaL_argcheck(L, channels >= 1 && channels <= 4, 4, "must be 1 to 4");
    Error error;
    if (width < 1 || height < 1 || width > MAX_PIXEL_BYTES / channels / height) {
        error_set(&error, "a PNG file holds from one pixel to 1 GiB of them");
        return bind_failure(L, &error);
    }
    luaL_argcheck(L, size == (size_t)(width * height * channels), 1, "wrong length");
    luaL_Buffer file;
    luaL_buffinit(L, &file);
    if (!picture_encode_png(pixels, (int)width, (int)height, (int)channels, add_bytes, &file,
                            &error))
        return bind_failure(L, &error);
    luaL_pushresult(&file);
    return 1;
}

int open_picture(lua_State *L) {
    static const luaL_Reg functions[] = {{"encode_png", encode_png}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
