// The types of a trace's values, as `kiln.ValueType`s.
#pragma once

#include "frontend/types.h"

#include <lua.h>

// Returns the type's number in the table at `types`, to which it is added if it is new. The table
// at `types + 1` finds those that are known.
lua_Integer value_types_add(lua_State *L, int types, ValueType type);
