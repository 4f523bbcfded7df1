#include "bind/object.h"

const char BOX_MARK;

static int release(lua_State *L) {
    Box *box = object_box(L, 1);
    if (box && box->pointer && box->class->destroy) {
        void *pointer = box->pointer;
        box->pointer = NULL;
        box->class->destroy(pointer);
    }
    return 0;
}

void object_define(lua_State *L, const Class *class) {
    lua_newtable(L);
    lua_pushstring(L, class->name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, class->name);
    lua_setfield(L, -2, "__metatable");
    if (class->destroy) {
        lua_pushcfunction(L, release);
        lua_setfield(L, -2, "__gc");
        lua_pushcfunction(L, release);
        lua_setfield(L, -2, "__close");
    }
    luaL_getsubtable(L, LUA_REGISTRYINDEX, "kiln.classes");
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, class->name);
    lua_pop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, class);
}

Box *object_push_sized(lua_State *L, const Class *class, size_t payload) {
    Box *box = lua_newuserdatauv(L, sizeof *box + payload, OBJECT_ANCHOR);
    *box = (Box){.mark = &BOX_MARK, .class = class};
    lua_rawgetp(L, LUA_REGISTRYINDEX, class);
    lua_setmetatable(L, -2);
    return box;
}

int object_result(lua_State *L, const Box *box, const Error *error) {
    return box->pointer ? 1 : bind_failure(L, error);
}

void *object_check(lua_State *L, int index, const Class *class) {
    void *pointer = object_test(L, index, class);
    if (pointer)
        return pointer;
    if (lua_isnone(L, index))
        lua_pushnil(L);
    else
        lua_pushvalue(L, index);
    lua_pushstring(L, class->name);
    bind_fault(L, "object", 2);
}

void *object_field(lua_State *L, int table, const char *name, const Class *class) {
    void *pointer = lua_getfield(L, table, name) == LUA_TNIL ? NULL : object_check(L, -1, class);
    lua_pop(L, 1);
    return pointer;
}

static int metatable(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, "kiln.classes");
    lua_getfield(L, -1, luaL_checkstring(L, 1));
    return 1;
}

static int class_of(lua_State *L) {
    const Box *box = object_box(L, 1);
    lua_pushstring(L, box ? box->class->name : NULL);
    lua_pushboolean(L, box && box->pointer);
    return 2;
}

static int state(lua_State *L) {
    luaL_argexpected(L, object_box(L, 1), 1, "object");
    if (lua_getiuservalue(L, 1, OBJECT_STATE) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_setiuservalue(L, 1, OBJECT_STATE);
    }
    return 1;
}

static int set_state(lua_State *L) {
    luaL_argexpected(L, object_box(L, 1), 1, "object");
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 2);
    lua_setiuservalue(L, 1, OBJECT_STATE);
    return 1;
}

static int is_live(lua_State *L) {
    const Box *box = object_box(L, 1);
    lua_pushboolean(L, box && box->pointer);
    return 1;
}

static int length(lua_State *L) {
    state(L);
    lua_getfield(L, -1, "count");
    return 1;
}

static int return_top(lua_State *L, int status, lua_KContext context) {
    (void)L;
    (void)status;
    (void)context;
    return 1;
}

// An object's __index. Its upvalues are the arguments of `indexer`.
static int get_member(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL)
        return 1;
    lua_pushvalue(L, 2);
    int field = lua_rawget(L, lua_upvalueindex(2));
    if (field == LUA_TSTRING) {
        state(L);
        lua_pushvalue(L, 4);
        lua_rawget(L, -2);
        return 1;
    }
    if (field == LUA_TNIL)
        lua_pushvalue(L, lua_upvalueindex(3));
    lua_pushvalue(L, 1);
    if (field == LUA_TNIL)
        lua_pushvalue(L, 2);
    else
        state(L);
    lua_callk(L, 2, 1, 0, return_top);
    return 1;
}

static int indexer(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 3);
    lua_pushcclosure(L, get_member, 3);
    return 1;
}

int open_object(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"release", release}, {"metatable", metatable}, {"class_of", class_of},
        {"is_live", is_live}, {"length", length},       {"indexer", indexer},
        {"state", state},     {"set_state", set_state}, {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
