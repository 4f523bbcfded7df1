#include "opencl/device.h"

#include "os/signals.h"

static bool finish_listing(cl_int status, cl_int none_found, const char *call, cl_uint *count,
                           cl_uint capacity, Error *error) {
    signals_reinstall();
    if (status != CL_SUCCESS)
        *count = 0;
    if (*count > capacity)
        *count = capacity;
    return status == none_found || opencl_check(status, call, error);
}

bool platform_list(cl_platform_id platforms[MAX_PLATFORMS], cl_uint *count, Error *error) {
    signals_block_interrupt();
    cl_int status = clGetPlatformIDs(MAX_PLATFORMS, platforms, count);
    return finish_listing(status, CL_PLATFORM_NOT_FOUND_KHR, "clGetPlatformIDs", count,
                          MAX_PLATFORMS, error);
}

bool device_list(cl_platform_id platform, cl_device_id devices[MAX_DEVICES], cl_uint *count,
                 Error *error) {
    signals_block_interrupt();
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, count);
    return finish_listing(status, CL_DEVICE_NOT_FOUND, "clGetDeviceIDs", count, MAX_DEVICES, error);
}

bool device_limits(cl_device_id device, DeviceLimits *limits, Error *error) {
    size_t extents[16] = {0}; // A device may have more than three dimensions.
    cl_uint alignment_bits = 0;
    const struct {
        cl_device_info name;
        size_t size;
        void *value;
    } queries[] = {
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &limits->max_group},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong), &limits->global_bytes},
        {CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), &limits->local_bytes},
        {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof(cl_ulong), &limits->constant_bytes},
        {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint), &alignment_bits},
        {CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint), &limits->address_bits},
    };
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        if (!OPENCL(error, clGetDeviceInfo, device, queries[i].name, queries[i].size,
                    queries[i].value, NULL))
            return false;
    for (int axis = 0; axis < 3; axis++)
        limits->group_extent[axis] = extents[axis];
    limits->alignment = alignment_bits >= 8 ? alignment_bits / 8 : 1;
    return true;
}
