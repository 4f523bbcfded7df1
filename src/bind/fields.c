// Reading the tables that Kiln's own Lua passes to C, and filling those that it gets back.
#include "bind/bind.h"

size_t bind_check_size(lua_State *L, int index) {
    lua_Integer value = luaL_checkinteger(L, index);
    luaL_argcheck(L, value >= 0, index, "must not be negative");
    return (size_t)value;
}

lua_Integer bind_integer_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    lua_Integer value = luaL_optinteger(L, -1, 0);
    lua_pop(L, 1);
    return value;
}

bool bind_boolean_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

const char *bind_string_field(lua_State *L, int table, const char *name) {
    const char *value = lua_getfield(L, table, name) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    lua_pop(L, 1);
    return value;
}

size_t bind_size_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    size_t size = bind_check_size(L, -1);
    lua_pop(L, 1);
    return size;
}

int bind_choice_field(lua_State *L, int table, const char *name, const char *fallback,
                      const char *const choices[]) {
    lua_getfield(L, table, name);
    int choice = luaL_checkoption(L, -1, fallback, choices);
    lua_pop(L, 1);
    return choice;
}

unsigned bind_sizes_field(lua_State *L, int table, const char *name, size_t sizes[3]) {
    unsigned count = 0;
    int top = lua_gettop(L);
    if (lua_getfield(L, table, name) == LUA_TTABLE)
        for (; count < 3 && lua_rawgeti(L, top + 1, count + 1) != LUA_TNIL; count++)
            sizes[count] = bind_check_size(L, -1);
    lua_settop(L, top);
    return count;
}

void bind_push_sizes(lua_State *L, const size_t *sizes, unsigned count) {
    lua_createtable(L, (int)count, 0);
    for (unsigned i = 0; i < count; i++) {
        lua_pushinteger(L, (lua_Integer)sizes[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

void bind_set_integer(lua_State *L, const char *name, lua_Integer value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

void bind_set_number(lua_State *L, const char *name, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, name);
}

void bind_set_boolean(lua_State *L, const char *name, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

void bind_set_string(lua_State *L, const char *name, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, name);
}
