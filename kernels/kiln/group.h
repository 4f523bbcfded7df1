// Reductions and scans over a work-group of any size and shape, for int, uint, long, ulong, float
// and double. They hold barriers, so every work-item of the group must make the same calls.
// `scratch` has an element for each work-item, and is free again when a call returns.
//
//   local float scratch[256];
//   float total = group_sum_float(x, scratch);
#ifndef KILN_GROUP_H
#define KILN_GROUP_H

static inline uint kiln_group_size(void) {
    return (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
}

static inline uint kiln_group_rank(void) {
    return (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                  get_local_id(0));
}

#define KILN_TYPE int
#define KILN_NAME(name) name##_int
#include "templates/group.h"

#define KILN_TYPE uint
#define KILN_NAME(name) name##_uint
#include "templates/group.h"

#define KILN_TYPE long
#define KILN_NAME(name) name##_long
#include "templates/group.h"

#define KILN_TYPE ulong
#define KILN_NAME(name) name##_ulong
#include "templates/group.h"

#define KILN_TYPE float
#define KILN_NAME(name) name##_float
#include "templates/group.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KILN_TYPE double
#define KILN_NAME(name) name##_double
#include "templates/group.h"
#endif

#endif
