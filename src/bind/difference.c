// Comparing two strings of elements.
#include "compute/difference.h"
#include "bind/compute.h"

enum {
    TYPE = 1,
    ACTUAL,
    EXPECTED,
    ABSOLUTE,
    RELATIVE,
    ULP,
    WANTS_GRADES
};

static int measure(lua_State *L) {
    const Type *type = object_check(L, TYPE, &TYPE_CLASS);
    size_t size, expected_size;
    const char *actual = luaL_checklstring(L, ACTUAL, &size);
    const char *expected = luaL_checklstring(L, EXPECTED, &expected_size);
    luaL_argcheck(L, size == expected_size && size % type->size == 0, EXPECTED, "another length");
    Tolerance tolerance = {luaL_checknumber(L, ABSOLUTE), luaL_checknumber(L, RELATIVE),
                           luaL_checknumber(L, ULP)};
    size_t count = size / type->size, graded = lua_toboolean(L, WANTS_GRADES) ? count : 0;

    luaL_Buffer buffer;
    unsigned char *grades = (unsigned char *)luaL_buffinitsize(L, &buffer, graded);
    Difference found =
        difference_measure(type, (const unsigned char *)actual, (const unsigned char *)expected,
                           count, &tolerance, graded ? grades : NULL);
    luaL_pushresultsize(&buffer, graded);
    lua_newtable(L);
    bind_set_integer(L, "count", (lua_Integer)found.count);
    bind_set_integer(L, "not_finite", (lua_Integer)found.not_finite);
    bind_set_integer(L, "first", (lua_Integer)found.first);
    bind_set_integer(L, "scalar_code", (lua_Integer)found.first_scalar);
    bind_set_number(L, "absolute", found.absolute);
    bind_set_number(L, "relative", found.relative);
    bind_set_number(L, "ulp", found.ulp);
    lua_insert(L, -2);
    return 2;
}

int open_difference(lua_State *L) {
    static const luaL_Reg functions[] = {{"measure", measure}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
