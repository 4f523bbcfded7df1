// Drivers misreport what they can share both ways, so a path is trusted only after bytes written
// through OpenCL have been read back through OpenGL.
#pragma once

#include "interop/surface.h"

// `kind` says whether kernels would write an image or a buffer.
bool prove_picture(Context *context, const SurfacePath *path, cl_mem_object_type kind,
                   Error *error);
bool prove_vertices(Context *context, const SurfacePath *path, Error *error);
