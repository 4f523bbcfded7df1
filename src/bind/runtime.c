// The Lua state: `kiln.native`, Kiln's embedded modules, and the call into the command line.
#include "bind/runtime.h"

#include "bind/allocator.h"
#include "bind/bind.h"
#include "bind/proxy.h"
#include "opencl/host_block.h"
#include "os/embedded.h"

#include <limits.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int open_native(lua_State *L) {
    static const luaL_Reg parts[] = {
        {"channel", open_channel},
        {"context", open_context},
        {"csv", open_csv},
        {"device", open_device},
        {"difference", open_difference},
        {"event", open_event},
        {"file", open_file},
        {"font", open_font},
        {"frontend", open_frontend},
        {"guard", open_guard},
        {"hooks", open_hooks},
        {"host", open_host},
        {"interrupt", open_interrupt},
        {"json", open_json},
        {"kernel", open_kernel},
        {"line_editor", open_line_editor},
        {"lock", open_lock},
        {"memory", open_memory},
        {"mesh", open_mesh},
        {"object", open_object},
        {"painter", open_painter},
        {"picture", open_picture},
        {"picture_queue", open_picture_queue},
        {"pipe", open_pipe},
        {"process", open_process},
        {"program", open_program},
        {"proxy", open_proxy},
        {"recovery", open_recovery},
        {"repack", open_repack},
        {"sampler", open_sampler},
        {"scene", open_scene},
        {"serializer", open_serializer},
        {"surface", open_surface},
        {"system", open_system},
        {"target", open_target},
        {"terminal", open_terminal},
        {"text", open_text},
        {"transfer", open_transfer},
        {"type", open_type},
        {"warps", open_warps},
        {"window", open_window},
        {"zip", open_zip},
    };
    lua_newtable(L);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        parts[i].func(L);
        lua_setfield(L, -2, parts[i].name);
    }
    return 1;
}

// Upvalues: the file, and the globals that Kiln's modules keep when a script gets its own.
static int load_embedded(lua_State *L) {
    const EmbeddedFile *file = lua_touserdata(L, lua_upvalueindex(1));
    const char *chunk_name = lua_pushfstring(L, "=[kiln] %s", file->path);
    if (luaL_loadbufferx(L, (const char *)file->bytes, file->size, chunk_name, "t") != LUA_OK)
        return lua_error(L);
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
    return 1;
}

static void preload_modules(lua_State *L) {
    static const char PREFIX[] = "lua/";
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    int preload = lua_gettop(L);
    lua_pushcfunction(L, open_native);
    lua_setfield(L, preload, "kiln.native");
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (strncmp(file->path, PREFIX, strlen(PREFIX)) != 0 || !strstr(file->path, ".lua"))
            continue;
        char name[PATH_MAX], *end = stpcpy(name, file->path + strlen(PREFIX));
        char *init = strstr(name, "/init.lua");
        *(init ? init : end - strlen(".lua")) = '\0';
        for (char *slash = name; (slash = strchr(slash, '/'));)
            *slash = '.';
        lua_pushlightuserdata(L, (void *)file);
        lua_pushglobaltable(L);
        lua_pushcclosure(L, load_embedded, 2);
        lua_setfield(L, preload, name);
    }
}

// A LUA_PATH that was set for another program must not hide the system's modules.
static void keep_default_path(lua_State *L) {
    lua_getglobal(L, LUA_LOADLIBNAME);
    lua_getfield(L, -1, "path");
    if (!strstr(lua_tostring(L, -1), LUA_PATH_DEFAULT)) {
        lua_pushfstring(L, "%s;%s", lua_tostring(L, -1), LUA_PATH_DEFAULT);
        lua_setfield(L, -3, "path");
    }
    lua_pop(L, 2);
}

static int run_command_line(lua_State *L) {
    char **argv = lua_touserdata(L, 1);
    luaL_openlibs(L);
    proxy_wrap_raw_functions(L);
    // Most garbage is a frame's or a launch's, and dies young.
    lua_gc(L, LUA_GCGEN, 10, 100);
    keep_default_path(L);
    preload_modules(L);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "kiln.cli");
    lua_call(L, 1, 1);
    lua_newtable(L);
    for (int i = 0; argv[i]; i++) {
        lua_pushstring(L, argv[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

static int add_traceback(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

// Lua warns of errors in finalizers, and for a script's `warn`.
static void print_warning(void *unused, const char *piece, int is_continued) {
    static bool is_mid_line, is_off;
    (void)unused;
    bool is_control = !is_mid_line && !is_continued && piece[0] == '@';
    if (is_control)
        is_off = strcmp(piece, "@off") == 0 || (is_off && strcmp(piece, "@on") != 0);
    else if (!is_off)
        fprintf(stderr, "%s%s%s", is_mid_line ? "" : "warning: ", piece, is_continued ? "" : "\n");
    is_mid_line = is_continued;
}

int runtime_main(char **argv) {
    lua_State *L = lua_newstate(allocator_resize, NULL);
    if (!L) {
        fputs("kiln: not enough memory to start\n", stderr);
        return EXIT_FAILURE;
    }
    lua_setwarnf(L, print_warning, NULL);
    lua_pushcfunction(L, add_traceback);
    lua_pushcfunction(L, run_command_line);
    lua_pushlightuserdata(L, argv);
    int status = EXIT_FAILURE;
    if (lua_pcall(L, 1, 1, 1) == LUA_OK)
        status = (int)lua_tointeger(L, -1);
    else
        fprintf(stderr, "kiln: internal error: %s\n", lua_tostring(L, -1));
    lua_close(L);
    host_block_free_abandoned(true);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        fputs("kiln: the results could not be written to standard output\n", stderr);
        status = EXIT_FAILURE;
    }
    return status;
}
