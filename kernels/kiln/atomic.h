// Atomics on floats, which OpenCL C lacks. Like the built-in ones, each returns the old value.
// atomic_add_float, atomic_min_float and atomic_max_float work on global memory, and the same
// names with _local on local memory. Sums round differently as their order varies from run to run.
#ifndef KILN_ATOMIC_H
#define KILN_ATOMIC_H

#define KILN_SPACE global
#define KILN_NAME(name) name
#ifdef cl_nv_pragma_unroll // Only NVIDIA's compiler has this, and its GPUs add floats themselves.
#define KILN_NATIVE_ADD "atom.global.add.f32 %0, [%1], %2;"
#endif
#include "templates/atomic.h"

#define KILN_SPACE local
#define KILN_NAME(name) name##_local
#include "templates/atomic.h"

#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

static inline double atomic_add_double(volatile global double *target, double value) {
    ulong expected, found = 0;
    do {
        expected = found;
        found = atom_cmpxchg((volatile global ulong *)target, expected,
                             as_ulong(as_double(expected) + value));
    } while (found != expected);
    return as_double(found);
}
#endif

#endif
