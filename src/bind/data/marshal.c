#include "bind/data/marshal.h"

#include "bind/proxy.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static bool refuse(Mismatch *mismatch, const char *code) {
    mismatch->code = code;
    mismatch->depth = 0;
    return false;
}

static bool add_step(Mismatch *mismatch, const char *field, size_t position) {
    mismatch->path[mismatch->depth].field = field;
    mismatch->path[mismatch->depth++].position = position;
    return false;
}

static bool convert_scalar(lua_State *L, int index, Scalar scalar, unsigned char *to,
                           Mismatch *mismatch) {
    Conversion conversion;
    if (lua_isinteger(L, index))
        conversion = scalar_store_integer(scalar, lua_tointeger(L, index), to);
    else if (lua_type(L, index) == LUA_TNUMBER)
        conversion = scalar_store_real(scalar, lua_tonumber(L, index), to);
    else if (lua_isboolean(L, index) && scalar_is_integer(scalar))
        conversion = scalar_store_integer(scalar, lua_toboolean(L, index), to);
    else
        return refuse(mismatch, "not_a_number");
    return conversion == CONVERTED || refuse(mismatch, conversion_name(conversion));
}

static bool store_scalar(lua_State *L, int index, Scalar scalar, unsigned char *to,
                         Mismatch *mismatch) {
    if (!mismatch->is_comparing)
        return convert_scalar(L, index, scalar, to, mismatch);
    unsigned char bytes[sizeof(double)];
    // A NaN does not keep its bits in Lua.
    return convert_scalar(L, index, scalar, bytes, mismatch) &&
           (memcmp(bytes, to, scalar_size(scalar)) == 0 ||
            (isnan(lua_tonumber(L, index)) && isnan(scalar_load_real(scalar, to))) ||
            refuse(mismatch, "union"));
}

static bool store_vector(lua_State *L, int index, const Type *type, unsigned char *to,
                         Mismatch *mismatch) {
    size_t stride = scalar_size(type->scalar);
    for (size_t i = 0; i < type->count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        bool stored = store_scalar(L, -1, type->scalar, to + i * stride, mismatch);
        lua_pop(L, 1);
        if (!stored)
            return add_step(mismatch, NULL, i + 1);
    }
    return true;
}

bool marshal_store_sequence(lua_State *L, int index, const Type *type, size_t count,
                            unsigned char *to, Mismatch *mismatch) {
    index = lua_absindex(L, index);
    proxy_unwrap(L, index);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        bool stored = marshal_store(L, -1, type, to + i * type->size, mismatch);
        lua_pop(L, 1);
        if (!stored)
            return add_step(mismatch, NULL, i + 1);
    }
    return true;
}

static const Field *find_field(lua_State *L, int key, const Type *type) {
    size_t length = 0;
    const char *name = lua_type(L, key) == LUA_TSTRING ? lua_tolstring(L, key, &length) : NULL;
    for (size_t i = 0; name && i < type->count; i++)
        if (strcmp(type->fields[i].name, name) == 0 && strlen(name) == length)
            return &type->fields[i];
    return NULL;
}

// Walks the table rather than the fields: that finds stray keys, and makes no strings.
static bool store_struct(lua_State *L, int index, const Type *type, unsigned char *to,
                         Mismatch *mismatch) {
    size_t missing = 0, union_members = 0;
    for (size_t i = 0; i < type->count; i++)
        missing += !type->fields[i].optional;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const Field *field = find_field(L, -2, type);
        if (!field || !marshal_store(L, -1, field->type, to + field->offset, mismatch)) {
            lua_pop(L, 2);
            return field ? add_step(mismatch, field->name, 0) : refuse(mismatch, "fields");
        }
        missing -= !field->optional;
        union_members += field->optional;
    }
    if (missing > 0)
        return refuse(mismatch, "fields");
    if (union_members < 2 || mismatch->is_comparing)
        return true;
    // Members that share bytes must agree, or the table's order would decide which is stored.
    mismatch->is_comparing = true;
    bool agree = store_struct(L, index, type, to, mismatch);
    mismatch->is_comparing = false;
    return agree || refuse(mismatch, "union");
}

bool marshal_store(lua_State *L, int index, const Type *type, unsigned char *to,
                   Mismatch *mismatch) {
    if (type_is_scalar(type))
        return store_scalar(L, index, type->scalar, to, mismatch);
    if (!lua_istable(L, index))
        return refuse(mismatch, "not_a_table");
    index = lua_absindex(L, index);
    proxy_unwrap(L, index);
    if (type->kind == TYPE_STRUCT)
        return store_struct(L, index, type, to, mismatch);
    if (lua_rawlen(L, index) != type->count)
        return refuse(mismatch, "length");
    if (type->kind == TYPE_ARRAY)
        return marshal_store_sequence(L, index, type->element, type->count, to, mismatch);
    return store_vector(L, index, type, to, mismatch);
}

void marshal_push_scalar(lua_State *L, Scalar scalar, const unsigned char *from) {
    if (scalar_is_integer(scalar))
        lua_pushinteger(L, scalar_load_integer(scalar, from));
    else
        lua_pushnumber(L, scalar_load_real(scalar, from));
}

void marshal_push_sequence(lua_State *L, const Type *type, size_t count,
                           const unsigned char *from) {
    lua_createtable(L, count < INT_MAX ? (int)count : INT_MAX, 0);
    for (size_t i = 0; i < count; i++) {
        marshal_push(L, type, from + i * type->size);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

void marshal_push(lua_State *L, const Type *type, const unsigned char *from) {
    if (type->kind == TYPE_ARRAY) {
        marshal_push_sequence(L, type->element, type->count, from);
    } else if (type->kind == TYPE_STRUCT) {
        lua_createtable(L, 0, (int)type->count);
        for (const Field *field = type->fields; field < type->fields + type->count; field++) {
            marshal_push(L, field->type, from + field->offset);
            lua_setfield(L, -2, field->name);
        }
    } else if (type->count == 1) {
        marshal_push_scalar(L, type->scalar, from);
    } else {
        lua_createtable(L, (int)type->count, 0);
        for (size_t i = 0; i < type->count; i++) {
            marshal_push_scalar(L, type->scalar, from + i * scalar_size(type->scalar));
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
    }
}

void mismatch_push(lua_State *L, const Mismatch *mismatch) {
    lua_pushstring(L, mismatch->code);
    lua_createtable(L, mismatch->depth, 0);
    for (int i = 0; i < mismatch->depth; i++) {
        if (mismatch->path[i].field)
            lua_pushstring(L, mismatch->path[i].field);
        else
            lua_pushinteger(L, (lua_Integer)mismatch->path[i].position);
        lua_rawseti(L, -2, mismatch->depth - i);
    }
}
