// The machine's platforms and devices. Their handles last as long as the process.
#pragma once

#include "opencl/opencl.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 64
};

// What the launch path checks without asking the driver each time.
typedef struct DeviceLimits {
    size_t group_extent[3];
    size_t max_group; // Work-items in one group.
    cl_ulong global_bytes;
    cl_ulong local_bytes;
    cl_ulong constant_bytes;
    size_t alignment; // In bytes, of the start of a sub-buffer.
    cl_uint address_bits;
} DeviceLimits;

// Finding none is no failure.
bool platform_list(cl_platform_id platforms[MAX_PLATFORMS], cl_uint *count, Error *error);
bool device_list(cl_platform_id platform, cl_device_id devices[MAX_DEVICES], cl_uint *count,
                 Error *error);

bool device_limits(cl_device_id device, DeviceLimits *limits, Error *error);
