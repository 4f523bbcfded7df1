// Rewrites a whole program with its checks.
#pragma once

#include "frontend/rewriter.h"

typedef struct Instrumentation {
    bool is_thorough;
    const char *only_kernel; // Gets the events of a trace,
    bool is_counted;         // or those of a line profile.
} Instrumentation;

// Returns the new text. `rewriter` is left with the lists of sites and objects.
const char *instrument_program(Rewriter *rewriter, Tree *tree, Instrumentation wanted);
