// A compiler fuses a product with a sum only within one expression, so rewriting must not part
// them.
#pragma once

#include "frontend/rewriter.h"

// Whether a node is a sum or a difference of floating-point numbers with a product in it.
bool products_may_fuse(const Node *node);

// Like `rewriter_hoist`, except that a product stays in the returned expression.
const char *products_hoist(Rewriter *rewriter, Node *value);
