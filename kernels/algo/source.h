// What `total_tiles` reads: the buffer `source`, or if that is null the expression of expression.h.
#pragma once

#ifdef KILN_EXPRESSION
#include "expression.h"
#define KILN_READ(at) (source ? source[at] : KILN_VALUE(at))
#else
#define KILN_PARAMETERS
#define KILN_ARGUMENTS
#define KILN_READ(at) source[at]
#endif
