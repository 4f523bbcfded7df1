// Lua's allocator. Every named launch makes a small table, and reusing such blocks directly
// costs a fraction of what malloc does in a process with threads.
#pragma once

#include <stddef.h>

// A lua_Alloc. Main thread only.
void *allocator_resize(void *unused, void *block, size_t old_size, size_t new_size);
