// For bindings that write to a file that Lua has opened.
#pragma once

#include "bind/object.h"

extern const Class ATOMIC_FILE_CLASS; // Points to an AtomicFile.
