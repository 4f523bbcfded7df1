// Through the host, which works with any pair of drivers.
#pragma once

#include "interop/surface.h"

extern const SurfacePath COPY_PATH;

// How many bytes all surfaces have brought to OpenGL through the host.
uint64_t copy_total_bytes(void);
