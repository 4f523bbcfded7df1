// Rewrites a whole program with its checks.
#pragma once

#include "frontend/rewriter.h"

typedef struct Instrumentation {
    bool is_thorough;
    const char *traced_kernel;
} Instrumentation;

// Returns the new text. `rewriter` is left with the lists of sites and objects.
const char *instrument_program(Rewriter *rewriter, Tree *tree, Instrumentation wanted);
