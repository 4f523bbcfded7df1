// What lies below the layer: the next layer, or else the drivers.
#pragma once

#include "opencl/opencl.h"

#include <CL/cl_icd.h>

extern cl_icd_dispatch next;

// Reads a property of a fixed size: `QUERY(clGetMemObjectInfo, memory, CL_MEM_SIZE, &size)`.
#define QUERY(function, object, property, result)                                                  \
    (next.function(object, property, sizeof(__typeof__(*(result))), result, NULL) == CL_SUCCESS)

// As OPENCL in opencl/opencl.h.
#define NEXT(error, function, ...) opencl_check(next.function(__VA_ARGS__), #function, error)
