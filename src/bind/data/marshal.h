// Lua values to and from the bytes of an OpenCL C type.
#pragma once

#include "bind/bind.h"
#include "data/types.h"

// Why a value does not fit, and where in it.
typedef struct Mismatch {
    bool is_comparing; // Start with false. While true, values are compared and not stored.
    const char *code;
    int depth;
    struct {
        const char *field; // NULL for a position in a sequence.
        size_t position;
    } path[MAX_TYPE_DEPTH + 2]; // Innermost step first.
} Mismatch;

// The stack room that storing or pushing a value needs.
static inline int marshal_stack_room(const Type *type) {
    return 2 * type->depth + 6;
}

// Writes the value at `index` and leaves padding alone. Runs no Lua code and no finalizer.
bool marshal_store(lua_State *L, int index, const Type *type, unsigned char *to,
                   Mismatch *mismatch);

// The same for the first `count` values of a sequence.
bool marshal_store_sequence(lua_State *L, int index, const Type *type, size_t count,
                            unsigned char *to, Mismatch *mismatch);

void marshal_push_scalar(lua_State *L, Scalar scalar, const unsigned char *from);
void marshal_push(lua_State *L, const Type *type, const unsigned char *from);
void marshal_push_sequence(lua_State *L, const Type *type, size_t count, const unsigned char *from);

// Pushes two values: the code, and the keys that lead to the bad value, outermost first.
void mismatch_push(lua_State *L, const Mismatch *mismatch);
