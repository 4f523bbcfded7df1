// A sampler's properties, as kernels/checks/images.h takes them.
#pragma once

#include "opencl/opencl.h"

static inline unsigned sampler_bits(bool normalized, cl_addressing_mode addressing,
                                    cl_filter_mode filter) {
    bool repeats = addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT;
    return (unsigned)normalized | (filter == CL_FILTER_LINEAR) << 1 | repeats << 2 |
           (addressing == CL_ADDRESS_NONE) << 3;
}
