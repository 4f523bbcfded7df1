// Making buffers, views and images.
#include "bind/opencl/opencl.h"

static void destroy_memory(void *memory) {
    memory_release(memory);
}

const Class BUFFER_CLASS = {"buffer", destroy_memory};
const Class IMAGE_CLASS = {"image", destroy_memory};

Memory *memory_test(lua_State *L, int index) {
    const Box *box = object_box(L, index);
    return box && (box->class == &BUFFER_CLASS || box->class == &IMAGE_CLASS) ? box->pointer : NULL;
}

Memory *memory_check(lua_State *L, int index) {
    const Box *box = object_box(L, index);
    return object_check(L, index, box && box->class == &IMAGE_CLASS ? &IMAGE_CLASS : &BUFFER_CLASS);
}

MemoryLayout memory_layout_read(lua_State *L, int table) {
    MemoryLayout layout = {.kind = (cl_mem_object_type)bind_integer_field(L, table, "kind"),
                           .shape = {1, 1, 1},
                           .format = {(cl_channel_order)bind_integer_field(L, table, "order"),
                                      (cl_channel_type)bind_integer_field(L, table, "data_type")}};
    if (!layout.kind)
        layout.kind = CL_MEM_OBJECT_BUFFER;
    layout.dimensions = bind_sizes_field(L, table, "shape", layout.shape);
    luaL_argcheck(L, layout.dimensions > 0, table, "no shape");
    lua_getfield(L, table, "type");
    layout.type = object_check(L, -1, &TYPE_CLASS);
    lua_setiuservalue(L, -2, OBJECT_ANCHOR);
    return layout;
}

static int create(lua_State *L) {
    static const char *const PLACEMENTS[] = {"device", "pinned", "svm", NULL};
    Placement placement = (Placement)luaL_checkoption(L, 3, "device", PLACEMENTS);
    Box *box = object_push(L, bind_integer_field(L, 2, "kind") ? &IMAGE_CLASS : &BUFFER_CLASS);
    MemoryLayout layout = memory_layout_read(L, 2);
    Error error;
    box->pointer = memory_create(object_check(L, 1, &CONTEXT_CLASS), &layout, placement, &error);
    return object_result(L, box, &error);
}

static int view(lua_State *L) {
    size_t offset = bind_check_size(L, 3);
    Box *box = object_push(L, &BUFFER_CLASS);
    MemoryLayout layout = memory_layout_read(L, 2);
    Error error;
    box->pointer = memory_view(object_check(L, 1, &BUFFER_CLASS), offset, &layout, &error);
    return object_result(L, box, &error);
}

static int address(lua_State *L) {
    const Memory *memory = memory_check(L, 1);
    if (!memory->root->svm)
        return 0;
    lua_pushinteger(L, (intptr_t)((char *)memory->root->svm + memory->offset));
    return 1;
}

static int is_mapped(lua_State *L) {
    lua_pushboolean(L, memory_check(L, 1)->root->mappings > 0);
    return 1;
}

static int total_bytes(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)memory_total_bytes());
    return 1;
}

static int has_spare(lua_State *L) {
    size_t size = bind_check_size(L, 2);
    const Context *context = object_check(L, 1, &CONTEXT_CLASS);
    lua_pushboolean(L, spare_buffers_have(&context->spares, size));
    return 1;
}

static int free_spares(lua_State *L) {
    if (lua_isnoneornil(L, 1))
        context_free_all_spares();
    else
        spare_buffers_free(&((Context *)object_check(L, 1, &CONTEXT_CLASS))->spares);
    return 0;
}

int open_memory(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"create", create},           {"view", view},
        {"address", address},         {"is_mapped", is_mapped},
        {"total_bytes", total_bytes}, {"has_spare", has_spare},
        {"free_spares", free_spares}, {NULL, NULL},
    };
    object_define(L, &BUFFER_CLASS);
    object_define(L, &IMAGE_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
