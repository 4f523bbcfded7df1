// Zip archives.
#include "formats/zip.h"
#include "bind/opencl/opencl.h"

static void destroy_archive(void *archive) {
    archive_close(archive);
}

static const Class ARCHIVE_CLASS = {"zip archive", destroy_archive};

static int open_archive(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    Box *box = object_push(L, &ARCHIVE_CLASS);
    Error error;
    box->pointer = archive_open(path, &error);
    if (!box->pointer)
        return bind_failure(L, &error);
    lua_pushinteger(L, (lua_Integer)archive_count(box->pointer));
    return 2;
}

static int select_member(lua_State *L) {
    size_t index = bind_check_size(L, 2), size;
    const char *name;
    Error error;
    if (!archive_select(object_check(L, 1, &ARCHIVE_CLASS), index, &name, &size, &error))
        return bind_failure(L, &error);
    lua_pushstring(L, name);
    lua_pushinteger(L, (lua_Integer)size);
    return 2;
}

// These two take the arguments of native.file's, but can only read on from the last position.
static int read_string(lua_State *L) {
    size_t size = bind_check_size(L, 3);
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, size);
    Error error;
    if (!archive_read(object_check(L, 1, &ARCHIVE_CLASS), bytes, size, &error))
        return bind_failure(L, &error);
    luaL_pushresultsize(&buffer, size);
    return 1;
}

static int read_into(lua_State *L) {
    size_t size = bind_check_size(L, 3);
    void *bytes = host_check_span(L, 4, 0, size);
    Archive *archive = object_check(L, 1, &ARCHIVE_CLASS);
    Error error;
    return bind_outcome(L, archive_read(archive, bytes, size, &error), &error);
}

int open_zip(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open", open_archive}, {"select", select_member},
        {"read", read_string},  {"read_into", read_into},
        {NULL, NULL},
    };
    object_define(L, &ARCHIVE_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
