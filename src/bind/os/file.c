// Files and folders. Failures come back as nil and a reason.
#include "os/file.h"
#include "bind/opencl/opencl.h"
#include "bind/os/file.h"
#include "os/cache_home.h"
#include "os/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void destroy_atomic_file(void *file) {
    atomic_file_discard(file);
}

static void destroy_input_file(void *file) {
    input_file_close(file);
}

static void destroy_folder(void *folder) {
    closedir(folder);
}

const Class ATOMIC_FILE_CLASS = {"atomic file", destroy_atomic_file};
static const Class INPUT_FILE_CLASS = {"input file", destroy_input_file};
static const Class FOLDER_CLASS = {"folder", destroy_folder};

static const char *check_path(lua_State *L, int index) {
    size_t length;
    const char *path = luaL_checklstring(L, index, &length);
    return strlen(path) == length ? path : ""; // A zero byte would silently name another file.
}

static int status(lua_State *L) {
    struct stat info;
    if (stat(check_path(L, 1), &info) != 0)
        return luaL_fileresult(L, false, NULL);
    lua_createtable(L, 0, 4);
    bind_set_string(L, "kind",
                    S_ISREG(info.st_mode)   ? "file"
                    : S_ISDIR(info.st_mode) ? "folder"
                                            : "other");
    bind_set_integer(L, "size", info.st_size);
    bind_set_number(L, "modified", timespec_seconds(info.st_mtim));
    lua_pushfstring(L, "%I %I %I %I", (lua_Integer)info.st_ino, (lua_Integer)info.st_size,
                    (lua_Integer)info.st_ctim.tv_sec, (lua_Integer)info.st_ctim.tv_nsec);
    lua_setfield(L, -2, "version");
    return 1;
}

static int real_path(lua_State *L) {
    char path[PATH_MAX];
    if (!realpath(check_path(L, 1), path))
        return luaL_fileresult(L, false, NULL);
    lua_pushstring(L, path);
    return 1;
}

static int make_folder(lua_State *L) {
    mode_t mode = lua_toboolean(L, 2) ? 0700 : 0777;
    return luaL_fileresult(L, mkdir(check_path(L, 1), mode) == 0 || errno == EEXIST, NULL);
}

// The last six characters of the pattern are XXXXXX.
static int make_private_folder(lua_State *L) {
    const char *pattern = check_path(L, 1);
    size_t size = strlen(pattern) + 1;
    char *path = memcpy(lua_newuserdatauv(L, size, 0), pattern, size);
    if (!mkdtemp(path))
        return luaL_fileresult(L, false, NULL);
    lua_pushstring(L, path);
    return 1;
}

// The second result holds the folder's lock.
static int make_temporary_folder(lua_State *L) {
    const char *parent = lua_pushfstring(L, "%s/", check_path(L, 1));
    Box *box = object_push_sized(L, &INPUT_FILE_CLASS, sizeof(InputFile));
    InputFile *lock = (InputFile *)(box + 1);
    char path[TEMPORARY_PATH_MAX];
    *lock = (InputFile){.descriptor = temporary_create(parent, true, path)};
    if (lock->descriptor < 0)
        return luaL_fileresult(L, false, NULL);
    box->pointer = lock;
    lua_pushstring(L, path);
    lua_insert(L, -2);
    return 2;
}

static int full_cache(lua_State *L) {
    lua_pushstring(L, cache_home_if_full());
    return 1;
}

static int touch(lua_State *L) {
    return luaL_fileresult(L, utimensat(AT_FDCWD, check_path(L, 1), NULL, 0) == 0, NULL);
}

static int list(lua_State *L) {
    const char *path = check_path(L, 1);
    Box *folder = object_push(L, &FOLDER_CLASS);
    lua_toclose(L, -1);
    folder->pointer = opendir(path);
    if (!folder->pointer)
        return luaL_fileresult(L, false, NULL);
    lua_newtable(L);
    lua_Integer count = 0;
    for (const struct dirent *entry; (entry = readdir(folder->pointer));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            lua_pushstring(L, entry->d_name);
            lua_rawseti(L, -2, ++count);
        }
    return 1;
}

static int begin_replace(lua_State *L) {
    const char *path = check_path(L, 1);
    Box *box = object_push_sized(L, &ATOMIC_FILE_CLASS, sizeof(AtomicFile));
    Error error;
    if (atomic_file_open((AtomicFile *)(box + 1), path, &error))
        box->pointer = box + 1;
    return object_result(L, box, &error);
}

static int open_input(lua_State *L) {
    const char *path = check_path(L, 1);
    Box *box = object_push_sized(L, &INPUT_FILE_CLASS, sizeof(InputFile));
    InputFile *file = (InputFile *)(box + 1);
    Error error;
    if (!input_file_open(file, path, &error))
        return bind_failure(L, &error);
    box->pointer = file;
    lua_pushinteger(L, (lua_Integer)file->size);
    return 2;
}

static int read_string(lua_State *L) {
    size_t position = bind_check_size(L, 2), size = bind_check_size(L, 3);
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, size);
    Error error;
    if (!input_file_read(object_check(L, 1, &INPUT_FILE_CLASS), position, bytes, size, &error))
        return bind_failure(L, &error);
    luaL_pushresultsize(&buffer, size);
    return 1;
}

static int read_into(lua_State *L) {
    size_t position = bind_check_size(L, 2), size = bind_check_size(L, 3);
    void *bytes = host_check_span(L, 4, 0, size);
    const InputFile *file = object_check(L, 1, &INPUT_FILE_CLASS);
    Error error;
    return bind_outcome(L, input_file_read(file, position, bytes, size, &error), &error);
}

// Takes a string, or a host array and how many of its bytes.
static int append(lua_State *L) {
    size_t size = lua_type(L, 2) == LUA_TSTRING ? 0 : bind_check_size(L, 3);
    const void *bytes = lua_type(L, 2) == LUA_TSTRING ? (const void *)lua_tolstring(L, 2, &size)
                                                      : host_check_span(L, 2, 0, size);
    Error error;
    AtomicFile *file = object_check(L, 1, &ATOMIC_FILE_CLASS);
    return bind_outcome(L, atomic_file_write(file, bytes, size, &error), &error);
}

static int commit(lua_State *L) {
    Error error;
    AtomicFile *file = object_check(L, 1, &ATOMIC_FILE_CLASS);
    return bind_outcome(L, atomic_file_commit(file, lua_toboolean(L, 2), &error), &error);
}

int open_file(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"status", status},
        {"real_path", real_path},
        {"make_folder", make_folder},
        {"make_private_folder", make_private_folder},
        {"make_temporary_folder", make_temporary_folder},
        {"full_cache", full_cache},
        {"touch", touch},
        {"list", list},
        {"begin_replace", begin_replace},
        {"append", append},
        {"commit", commit},
        {"open", open_input},
        {"read", read_string},
        {"read_into", read_into},
        {NULL, NULL},
    };
    object_define(L, &ATOMIC_FILE_CLASS);
    object_define(L, &INPUT_FILE_CLASS);
    object_define(L, &FOLDER_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
