// What the bindings that convert numbers for files share.
#pragma once

#include "bind/opencl/opencl.h"

// Fields of the table at `table`, as in bind.h.
Scalar repack_scalar_field(lua_State *L, int table, const char *name);

// An offset at which `scalar` lies within an element of `size` bytes.
size_t repack_offset_field(lua_State *L, int table, const char *name, Scalar scalar, size_t size);

// The first `count` elements of the host array at `index`.
unsigned char *repack_check_elements(lua_State *L, int index, size_t count, size_t size);
