// Mesh files.
#include "formats/mesh.h"
#include "bind/bind.h"

enum {
    REQUEST = 1,
    FILES
};

static void note_file(void *L, const char *path) {
    bind_set_boolean(L, path, true);
}

static int convert(lua_State *L) {
    lua_settop(L, REQUEST);
    MeshRequest request = {.path = bind_string_field(L, REQUEST, "path"),
                           .kind = bind_string_field(L, REQUEST, "kind"),
                           .is_smooth = bind_boolean_field(L, REQUEST, "smooth"),
                           .folder = bind_string_field(L, REQUEST, "folder"),
                           .note_file = note_file,
                           .data = L};
    luaL_argcheck(L, request.path && request.kind && request.folder, REQUEST, "incomplete");
    lua_newtable(L);
    Error error;
    bool is_done = mesh_convert(&request, &error);
    lua_newtable(L);
    lua_pushvalue(L, FILES);
    lua_setfield(L, -2, "files");
    bind_set_string(L, "failure", is_done ? NULL : error.message);
    bind_set_string(L, "texture", request.texture[0] ? request.texture : NULL);
    return 1;
}

int open_mesh(lua_State *L) {
    static const luaL_Reg functions[] = {{"convert", convert}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
