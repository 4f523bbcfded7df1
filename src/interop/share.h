// cl_khr_gl_sharing: a context whose kernels write the window's textures.
#pragma once

#include "compute/context.h"

// Drivers misreport sharing both ways, so the context is returned only after pixels written by
// OpenCL have been read back through OpenGL. Do not call it for a driver with no sign of the
// extension: rusticl crashes.
Context *share_context_create(cl_platform_id platform, cl_device_id device, Error *error);
