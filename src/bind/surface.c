// Surfaces, and the context that shares them.
#include "interop/surface.h"
#include "bind/compute.h"
#include "bind/graphics.h"
#include "gfx/texture.h"
#include "interop/share.h"

static void destroy_surface(void *surface) {
    surface_destroy(surface);
}

const Class SURFACE_CLASS = {"surface", destroy_surface};

static int shared_context(lua_State *L) {
    Error error;
    Box *box = object_push(L, &CONTEXT_CLASS);
    box->pointer = share_context_create(lua_touserdata(L, 1), lua_touserdata(L, 2), &error);
    return object_result(L, box, &error);
}

// Returns the surface and the memory that fills it.
static int create(lua_State *L) {
    Box *surface = object_push(L, &SURFACE_CLASS);
    Box *pixels = object_push(L, bind_integer_field(L, 2, "kind") ? &IMAGE_CLASS : &BUFFER_CLASS);
    MemoryLayout layout = memory_layout_read(L, 2);
    luaL_argcheck(L, layout.type->size == 4 && layout.dimensions == 2, 2, "not a picture");
    Error error;
    surface->pointer = surface_create(object_check(L, 1, &CONTEXT_CLASS), &layout, &error);
    if (!surface->pointer)
        return bind_failure(L, &error);
    pixels->pointer = memory_retain(((Surface *)surface->pointer)->pixels);
    return 2;
}

static int apply(lua_State *L, bool (*action)(Surface *, Error *)) {
    Error error;
    if (!action(object_check(L, 1, &SURFACE_CLASS), &error))
        return bind_failure(L, &error);
    lua_pushboolean(L, true);
    return 1;
}

static int acquire(lua_State *L) {
    return apply(L, surface_acquire);
}

static int release(lua_State *L) {
    return apply(L, surface_release);
}

static int publish(lua_State *L) {
    return apply(L, surface_publish);
}

static int read_pixels(lua_State *L) {
    size_t size = ((Surface *)object_check(L, 1, &SURFACE_CLASS))->pixels->size;
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, size);
    Error error;
    if (!texture_download(((Surface *)object_check(L, 1, &SURFACE_CLASS))->texture, bytes, &error))
        return bind_failure(L, &error);
    luaL_pushresultsize(&buffer, size);
    return 1;
}

int open_surface(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"shared_context", shared_context},
        {"create", create},
        {"acquire", acquire},
        {"release", release},
        {"publish", publish},
        {"read", read_pixels},
        {NULL, NULL},
    };
    object_define(L, &SURFACE_CLASS);
    luaL_newlib(L, functions);
    return 1;
}
