#include "opencl/opencl.h"

#include <string.h>

bool opencl_find_extension(cl_platform_id platform, const char *name, void *function) {
    void *symbol = clGetExtensionFunctionAddressForPlatform(platform, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

bool opencl_device_lists(cl_device_id device, cl_device_info property, cl_uint value) {
    cl_uint values[32];
    size_t size = 0;
    if (clGetDeviceInfo(device, property, sizeof values, values, &size) != CL_SUCCESS)
        return false;
    for (size_t i = 0; i < size / sizeof *values; i++)
        if (values[i] == value)
            return true;
    return false;
}
