// The operator of a scan or an ordered reduction. Names start with KILN or kiln, because a script's
// header shares the program.
//
//   KILN_ELEMENT    the type
//   KILN_OPERATOR   an expression in a and b, where a stands for the earlier elements
//   KILN_HEADER     a file that the two need, if any
#pragma once
#include "script_header.h"

KILN_ELEMENT kiln_combine(KILN_ELEMENT a, KILN_ELEMENT b) {
    return (KILN_OPERATOR);
}
