// Converting and transposing elements between host arrays.
#include "bind/data/repack.h"
#include "data/repack.h"

#include <string.h>

Scalar repack_scalar_field(lua_State *L, int table, const char *name) {
    static const char *const NAMES[] = {"char", "uchar", "short", "ushort", "int",    "uint",
                                        "long", "ulong", "half",  "float",  "double", NULL};
    return (Scalar)bind_choice_field(L, table, name, NULL, NAMES);
}

size_t repack_offset_field(lua_State *L, int table, const char *name, Scalar scalar, size_t size) {
    size_t offset = bind_size_field(L, table, name);
    if (offset + scalar_size(scalar) > size)
        luaL_error(L, "a number lies outside its element");
    return offset;
}

unsigned char *repack_check_elements(lua_State *L, int index, size_t count, size_t size) {
    size_t bytes;
    luaL_argcheck(L, !__builtin_mul_overflow(count, size, &bytes), index, "too short");
    return host_check_span(L, index, 0, bytes);
}

static int convert(lua_State *L) {
    enum {
        PLAN = 1,
        FROM,
        FROM_FIRST,
        TO,
        TO_FIRST,
        COUNT,
        MOVE
    };
    lua_settop(L, COUNT);
    size_t from_size = bind_size_field(L, PLAN, "from_size");
    size_t to_size = bind_size_field(L, PLAN, "to_size");
    size_t count = bind_check_size(L, COUNT);
    size_t from_first = bind_check_size(L, FROM_FIRST), to_first = bind_check_size(L, TO_FIRST);
    for (lua_Integer i = 1; lua_geti(L, PLAN, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
        Move move = {.from_scalar = repack_scalar_field(L, MOVE, "from_scalar"),
                     .to_scalar = repack_scalar_field(L, MOVE, "to_scalar"),
                     .swapped = bind_boolean_field(L, MOVE, "swapped")};
        move.from_offset = repack_offset_field(L, MOVE, "from_offset", move.from_scalar, from_size);
        move.to_offset = repack_offset_field(L, MOVE, "to_offset", move.to_scalar, to_size);
        const unsigned char *from =
            repack_check_elements(L, FROM, from_first + count, from_size) + from_first * from_size;
        unsigned char *to =
            repack_check_elements(L, TO, to_first + count, to_size) + to_first * to_size;
        if (i == 1 && bind_boolean_field(L, PLAN, "pads"))
            memset(to, 0, count * to_size);
        size_t failed_index = 0;
        Conversion outcome = repack_move(&move, from, from_size, to, to_size, count, &failed_index);
        if (outcome != CONVERTED) {
            lua_pushstring(L, conversion_name(outcome));
            lua_pushinteger(L, (lua_Integer)failed_index);
            return 3;
        }
    }
    return 0;
}

static int transpose(lua_State *L) {
    enum {
        ARRAY = 1,
        FROM,
        TO,
        FIRST,
        COUNT,
        AXIS
    };
    lua_settop(L, COUNT);
    Transposition array = {.item_size = bind_size_field(L, ARRAY, "item_size")};
    size_t extent = array.item_size;
    for (; lua_geti(L, ARRAY, (lua_Integer)array.axes + 1) != LUA_TNIL; lua_pop(L, 1)) {
        size_t length = bind_size_field(L, AXIS, "length");
        size_t stride = bind_size_field(L, AXIS, "stride"), reach;
        luaL_argcheck(L,
                      array.axes < MAX_AXES && length > 0 &&
                          !__builtin_mul_overflow(length - 1, stride, &reach) &&
                          !__builtin_add_overflow(extent, reach, &extent),
                      ARRAY, "not a possible array");
        array.shape[array.axes] = length;
        array.strides[array.axes++] = stride;
    }
    luaL_argcheck(L, array.axes > 0, ARRAY, "no axes");
    size_t first = bind_check_size(L, FIRST), count = bind_check_size(L, COUNT);
    const unsigned char *from = repack_check_elements(L, FROM, count, array.item_size);
    repack_transpose(&array, from, first, count, host_check_span(L, TO, 0, extent));
    return 0;
}

int open_repack(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"convert", convert}, {"transpose", transpose}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
