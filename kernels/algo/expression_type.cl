// Finds the type of an expression without evaluating it. See expression.h for the macros.
//
//   KILN_DECLARATIONS   KILN_NAMES as statements
#include "script_header.h"

// The result points to an array whose size is the scalar's number times 32, plus the lanes.
#define KILN_TYPE(name, code) __attribute__((overloadable)) char(*kiln_type_code(name))[code];
#define KILN_TYPES(scalar, number)                                                                 \
    KILN_TYPE(scalar, 32 * number + 1)                                                             \
    KILN_TYPE(scalar##2, 32 * number + 2)                                                          \
    KILN_TYPE(scalar##3, 32 * number + 3)                                                          \
    KILN_TYPE(scalar##4, 32 * number + 4)                                                          \
    KILN_TYPE(scalar##8, 32 * number + 8)                                                          \
    KILN_TYPE(scalar##16, 32 * number + 16)

// clang-format off
KILN_TYPES(char, 1) KILN_TYPES(uchar, 2) KILN_TYPES(short, 3) KILN_TYPES(ushort, 4)
KILN_TYPES(int, 5) KILN_TYPES(uint, 6) KILN_TYPES(long, 7) KILN_TYPES(ulong, 8) KILN_TYPES(float, 9)
#ifdef cl_khr_fp64
KILN_TYPES(double, 10)
#endif

kernel void find_type(global int *kiln_answer) {
    KILN_DECLARATIONS;
    *kiln_answer = sizeof *kiln_type_code((KILN_EXPRESSION));
}
// clang-format on
