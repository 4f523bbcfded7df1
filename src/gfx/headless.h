// An OpenGL context that needs no display, straight through EGL. It has no default framebuffer.
#pragma once

#include "gfx/identity.h"

// Prefers the GPU with that UUID, if not NULL, then any GPU, then Mesa's software renderer.
// The context stays current on this thread until the process ends.
bool headless_open(const unsigned char *device_uuid, Error *error);
