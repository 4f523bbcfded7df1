// Complex numbers, with the real part in x and the imaginary in y, as algo.fft has them. Add,
// subtract and scale them as vectors. complex_mul and the others take float2; where the device has
// doubles, dcomplex_mul and the others take double2.
#ifndef KILN_COMPLEX_H
#define KILN_COMPLEX_H

#define KILN_REAL float
#define KILN_COMPLEX float2
#define KILN_NAME(name) complex##name
#include "templates/complex.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KILN_REAL double
#define KILN_COMPLEX double2
#define KILN_NAME(name) dcomplex##name
#include "templates/complex.h"
#endif

#endif
