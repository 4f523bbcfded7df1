// For a traced kernel: the values of expressions. accesses.c, builtins.c and pointers.c record
// those that they replace.
#pragma once

#include "frontend/rewriter.h"

// Records the value of a node, if it has one, and has `inner` do the rest.
bool values_replace(Rewriter *rewriter, Node *node, Replacer *inner);
