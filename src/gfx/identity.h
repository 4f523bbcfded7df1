// Which GPU and driver OpenGL runs on, in terms that OpenCL and Vulkan also use.
#pragma once

#include "gfx/gl.h"

typedef struct GpuIdentity {
    unsigned char device[GL_UUID_SIZE_EXT], driver[GL_UUID_SIZE_EXT];
} GpuIdentity;

// False if the driver has no GL_EXT_memory_object, and so does not say.
bool gl_identify(GpuIdentity *identity);
