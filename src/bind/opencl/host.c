// Host blocks: mapped buffers and the host's side of transfers.
#include "bind/data/marshal.h"
#include "bind/opencl/opencl.h"

#include <string.h>

static void destroy_host(void *block) {
    host_block_destroy(block);
}

const Class HOST_CLASS = {"host array", destroy_host};

// Follows the box. Kiln's own scratch arrays have no elements.
typedef struct Elements {
    const Type *type; // The array's state keeps it alive.
    size_t count;
    bool is_writable;
} Elements;

static Box *push_host(lua_State *L) {
    Box *box = object_push_sized(L, &HOST_CLASS, sizeof(Elements));
    *(Elements *)(box + 1) = (Elements){0};
    return box;
}

static int allocate_block(lua_State *L) {
    size_t size = bind_check_size(L, 1);
    Error error;
    Box *box = push_host(L);
    box->pointer = host_block_allocate(size, &error);
    return object_result(L, box, &error);
}

static int share(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    size_t size = bind_check_size(L, 2);
    Error error;
    Box *box = push_host(L);
    box->pointer = host_block_share(path, size, &error);
    return object_result(L, box, &error);
}

static int map(lua_State *L) {
    static const char *const MODES[] = {"read", "read_write", "overwrite", NULL};
    static const cl_map_flags FLAGS[] = {CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags flags = FLAGS[luaL_checkoption(L, 2, NULL, MODES)];
    Error error;
    Box *box = push_host(L);
    Memory *buffer = object_test(L, 1, &IMAGE_CLASS);
    buffer = buffer ? buffer : object_check(L, 1, &BUFFER_CLASS);
    const Type *type = buffer->layout.type;
    *(Elements *)(box + 1) = (Elements){type, buffer->size / type->size, flags != CL_MAP_READ};
    box->pointer = host_block_map(buffer, flags, &error);
    return object_result(L, box, &error);
}

unsigned char *host_check_span(lua_State *L, int index, size_t offset, size_t size) {
    HostBlock *block = object_check(L, index, &HOST_CLASS);
    luaL_argcheck(L, offset <= block->size && size <= block->size - offset, index, "too short");
    Error error;
    if (!host_block_wait(block, &error))
        bind_raise(L, &error);
    return block->bytes + offset;
}

static int get_bytes(lua_State *L) {
    size_t size = bind_check_size(L, 3);
    lua_pushlstring(L, (const char *)host_check_span(L, 1, bind_check_size(L, 2), size), size);
    return 1;
}

static int set_bytes(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 3, &size);
    memcpy(host_check_span(L, 1, bind_check_size(L, 2), size), bytes, size);
    return 0;
}

static int are_equal(lua_State *L) {
    size_t size = bind_check_size(L, 3);
    lua_pushboolean(
        L, memcmp(host_check_span(L, 1, 0, size), host_check_span(L, 2, 0, size), size) == 0);
    return 1;
}

enum {
    ARRAY = 1,
    INDEX,
    VALUE,
    MAX_QUICK_ELEMENT = 256 // Bytes.
};

// NULL for a mistake, or if a transfer must be awaited. Lua handles those.
static inline unsigned char *find_element(lua_State *L, const Elements **elements) {
    const Box *box = object_box(L, ARRAY);
    const HostBlock *block = box && box->class == &HOST_CLASS ? box->pointer : NULL;
    if (!block || block->transfer || lua_type(L, INDEX) != LUA_TNUMBER)
        return NULL;
    int is_whole;
    size_t index = (size_t)lua_tointegerx(L, INDEX, &is_whole);
    *elements = (const Elements *)(box + 1);
    return is_whole && index < (*elements)->count ? block->bytes + index * (*elements)->type->size
                                                  : NULL;
}

static int call_upvalue(lua_State *L, int upvalue) {
    lua_pushvalue(L, lua_upvalueindex(upvalue));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    return 1;
}

static int get_element(lua_State *L) {
    const Elements *elements;
    const unsigned char *from = find_element(L, &elements);
    if (!from || elements->type->size > MAX_QUICK_ELEMENT)
        return call_upvalue(L, 1);
    const Type *type = elements->type;
    if (type_is_scalar(type)) {
        marshal_push_scalar(L, type->scalar, from);
        return 1;
    }
    unsigned char copy[MAX_QUICK_ELEMENT]; // Making a table may run a finalizer that unmaps.
    memcpy(copy, from, type->size);
    luaL_checkstack(L, marshal_stack_room(type), NULL);
    marshal_push(L, type, copy);
    return call_upvalue(L, 2);
}

// Detaches the element's proxies: see host_array.lua.
static void drop_token(lua_State *L) {
    lua_getiuservalue(L, ARRAY, OBJECT_STATE);
    if (lua_getfield(L, -1, "tokens") == LUA_TTABLE) {
        lua_pushnil(L);
        lua_rawseti(L, -2, lua_tointeger(L, INDEX));
    }
}

static int set_element(lua_State *L) {
    const Elements *elements;
    unsigned char *to = find_element(L, &elements);
    if (!to || !elements->is_writable || elements->type->size > MAX_QUICK_ELEMENT)
        return call_upvalue(L, 1);
    const Type *type = elements->type;
    Mismatch mismatch;
    mismatch.is_comparing = false;
    if (type_is_scalar(type))
        return marshal_store(L, VALUE, type, to, &mismatch) ? 0 : call_upvalue(L, 1);
    unsigned char copy[MAX_QUICK_ELEMENT] = {0}; // A value that does not fit must change nothing.
    luaL_checkstack(L, marshal_stack_room(type), NULL);
    if (!marshal_store(L, VALUE, type, copy, &mismatch))
        return call_upvalue(L, 1);
    memcpy(to, copy, type->size);
    drop_token(L);
    return 0;
}

static int indexers(lua_State *L) {
    lua_settop(L, 3);
    lua_pushcclosure(L, set_element, 1);
    lua_insert(L, 1);
    lua_pushcclosure(L, get_element, 2);
    lua_insert(L, 1);
    return 2;
}

int open_host(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"allocate", allocate_block},
        {"share", share},
        {"map", map},
        {"are_equal", are_equal},
        {"get_bytes", get_bytes},
        {"set_bytes", set_bytes},
        {"indexers", indexers},
        {NULL, NULL},
    };
    object_define(L, &HOST_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
