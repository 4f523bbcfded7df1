#include "bind/frontend/value_types.h"

#include "bind/bind.h"

typedef struct Adding {
    lua_State *L;
    int types;
} Adding;

static const char *scalar_name(enum CXTypeKind kind) {
    static const char *const NAMES[] = {
        [CXType_Bool] = "bool",    [CXType_Char_S] = "char", [CXType_SChar] = "char",
        [CXType_UChar] = "uchar",  [CXType_Short] = "short", [CXType_UShort] = "ushort",
        [CXType_Int] = "int",      [CXType_UInt] = "uint",   [CXType_Long] = "long",
        [CXType_ULong] = "ulong",  [CXType_Half] = "half",   [CXType_Float] = "float",
        [CXType_Double] = "double"};
    return kind < sizeof NAMES / sizeof *NAMES ? NAMES[kind] : NULL;
}

static lua_Integer add(lua_State *L, int types, CXType type) {
    return value_types_add(L, types, (ValueType){.type = type});
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData data) {
    const Adding *adding = data;
    lua_State *L = adding->L;
    lua_newtable(L);
    bind_set_string(L, "name", libclang_string(clang.getCursorSpelling(field)));
    bind_set_integer(L, "offset", clang.Cursor_getOffsetOfField(field) / 8);
    bind_set_integer(L, "type", add(L, adding->types, clang.getCursorType(field)));
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    return CXVisit_Continue;
}

static enum CXChildVisitResult add_enumerator(CXCursor cursor, CXCursor unused, CXClientData L) {
    (void)unused;
    if (cursor.kind == CXCursor_EnumConstantDecl) {
        lua_pushstring(L, libclang_string(clang.getCursorSpelling(cursor)));
        lua_rawseti(L, -2, clang.getEnumConstantDeclValue(cursor));
    }
    return CXChildVisit_Continue;
}

static void describe(lua_State *L, int types, CXType type) {
    CXCursor declaration = clang.getTypeDeclaration(type);
    bind_set_integer(L, "size", clang.Type_getSizeOf(type));
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        bind_set_string(L, "name", libclang_string(clang.getTypeSpelling(type)));
    if (type.kind == CXType_Record) {
        lua_newtable(L);
        clang.Type_visitFields(type, add_field, &(Adding){L, types});
        lua_setfield(L, -2, "fields");
        bind_set_boolean(L, "is_union", declaration.kind == CXCursor_UnionDecl);
    } else if (type_is_array(type) || type_is_vector(type)) {
        bind_set_integer(L, "element", add(L, types, clang.getElementType(type)));
        bind_set_integer(L, "count", clang.getNumElements(type));
        bind_set_boolean(L, "is_vector", type_is_vector(type));
    } else if (type.kind == CXType_Enum) {
        lua_newtable(L);
        clang.visitChildren(declaration, add_enumerator, L);
        lua_setfield(L, -2, "enumerators");
        type = clang.getCanonicalType(clang.getEnumDeclIntegerType(declaration));
    }
    bind_set_string(L, "scalar", scalar_name(type.kind));
}

// Types in different functions may have the same name.
static const char *identify(CXType type) {
    const char *spelling = libclang_string(clang.getTypeSpelling(type));
    while (type_is_array(type) || type.kind == CXType_Pointer)
        type = clang.getCanonicalType(type_is_array(type) ? clang.getElementType(type)
                                                          : clang.getPointeeType(type));
    return job_format("%s %u", spelling,
                      tree_offset(clang.getCursorLocation(clang.getTypeDeclaration(type))));
}

lua_Integer value_types_add(lua_State *L, int types, ValueType value) {
    CXType type = clang.getCanonicalType(value.type);
    if (!value.is_pointer && type.kind == CXType_Atomic)
        return add(L, types, clang.Type_getValueType(type));
    if (!value.is_pointer && type.kind == CXType_Pointer) {
        CXType pointee = clang.getCanonicalType(clang.getPointeeType(type));
        return value_types_add(L, types, (ValueType){pointee, true, type_space(pointee), false});
    }
    if (!lua_checkstack(L, LUA_MINSTACK))
        job_fail(0, "its types nest too deeply");
    const char *key =
        job_format("%d %d %d %s", value.is_pointer, value.has_range, value.space, identify(type));
    lua_getfield(L, types + 1, key);
    lua_Integer number = lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (number)
        return number;
    number = (lua_Integer)lua_rawlen(L, types) + 1;
    lua_pushinteger(L, number);
    lua_setfield(L, types + 1, key);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawseti(L, types, number);
    if (value.is_pointer) {
        bind_set_integer(L, "pointee", add(L, types, type));
        bind_set_string(L, "space", space_name(value.space));
        bind_set_boolean(L, "has_range", value.has_range);
    } else {
        describe(L, types, type);
    }
    lua_pop(L, 1);
    return number;
}
