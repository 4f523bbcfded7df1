// Keeps a sampler alive while it is a kernel's argument. Applications release theirs early, and
// get away with it on drivers that copy a sampler's settings.
#pragma once

#include "layer/next.h"

void samplers_install(cl_icd_dispatch *dispatch);

// If those bytes are a sampler's handle, it returns that, to be given to `registry_release`.
const void *samplers_hold(const void *bytes, size_t size);
