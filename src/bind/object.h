// The lifetime of everything C hands to Lua. Push an empty box first and acquire second, so an
// error cannot leak. Any Lua allocation may run a finalizer that releases an object: fetch
// pointers after the last one.
#pragma once

#include "bind/bind.h"

typedef struct Class {
    const char *name;
    void (*destroy)(void *pointer); // NULL if the pointer is into the box's own payload.
} Class;

typedef struct Box {
    const void *mark; // Tells a box from any other userdata.
    const Class *class;
    void *pointer; // NULL once released.
} Box;

// A box's user values.
enum {
    OBJECT_STATE = 1, // A table that belongs to Kiln's Lua.
    OBJECT_ANCHOR,    // Keeps alive what the C object points into.
};

extern const char BOX_MARK;

// Makes the class's metatable, which Lua completes with methods.
void object_define(lua_State *L, const Class *class);

// `payload` more bytes follow the box.
Box *object_push_sized(lua_State *L, const Class *class, size_t payload);

static inline Box *object_push(lua_State *L, const Class *class) {
    return object_push_sized(L, class, 0);
}

// Ends a constructor: returns the box on top of the stack, or the failure.
int object_result(lua_State *L, const Box *box, const Error *error);

// NULL for anything that is not a box.
static inline Box *object_box(lua_State *L, int index) {
    Box *box = lua_touserdata(L, index);
    return box && lua_rawlen(L, index) >= sizeof *box && box->mark == &BOX_MARK ? box : NULL;
}

// NULL for anything but a live object of the class.
static inline void *object_test(lua_State *L, int index, const Class *class) {
    Box *box = object_box(L, index);
    return box && box->class == class ? box->pointer : NULL;
}

// Raises where object_test gives NULL.
void *object_check(lua_State *L, int index, const Class *class);

// The same for a field of a table that keeps the object alive; NULL if the field is nil.
void *object_field(lua_State *L, int table, const char *name, const Class *class);
