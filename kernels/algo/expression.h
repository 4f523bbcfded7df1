// A script's expression over its inputs. Names start with KILN or kiln, because the script's own
// share the program. For "a * x" with a number and a buffer, the host defines:
//
//   KILN_EXPRESSION   a * x
//   KILN_PARAMETERS   , float kiln_1, global const float *kiln_2
//   KILN_ARGUMENTS    , kiln_1, kiln_2
//   KILN_NAMES        long i, float a, float x
//   KILN_VALUES(at)   at, kiln_1, kiln_2[at]
//
//   KILN_ELEMENT      the type of the result
//   KILN_HEADER       a file that the expression needs, if any
//   KILN_VECTOR_MATH  set to use vector_math.h
#pragma once
#include "script_header.h"

#define KILN_RUN 512 // The most elements for kiln_evaluate_run.

// The expression sees values and no pointers, so it cannot reach outside a buffer.
KILN_ELEMENT kiln_evaluate(KILN_NAMES) {
    return (KILN_EXPRESSION);
}

#define KILN_VALUE(at) kiln_evaluate(KILN_VALUES(at))

#ifdef KILN_VECTOR_MATH
#include "vector_math.h"

KILN_INLINE KILN_ELEMENT kiln_try(int *kiln_failed, KILN_NAMES) {
    return (KILN_EXPRESSION);
}

// Elements that those functions cannot do are done again with the driver's.
KILN_WIDE void kiln_evaluate_run(KILN_ELEMENT *results, ulong first, uint count KILN_PARAMETERS) {
    int failures[KILN_RUN], has_any = 0;
#pragma clang loop vectorize_width(16)
    for (ulong k = 0; k < count; k++) {
        int failed = 0;
        results[k] = kiln_try(&failed, KILN_VALUES(first + k));
        failures[k] = failed;
        has_any |= failed;
    }
    for (uint k = 0; has_any && k < count; k++)
        if (failures[k])
            results[k] = KILN_VALUE(first + k);
}
#else
void kiln_evaluate_run(KILN_ELEMENT *results, ulong first, uint count KILN_PARAMETERS) {
    for (ulong k = 0; k < count; k++)
        results[k] = KILN_VALUE(first + k);
}
#endif
