// For a line profile: what each block does. These sites have no events.
#pragma once

#include "frontend/rewriter.h"

// Adds a site for each statement, operator, conversion and call of a built-in under a node.
void operations_list(Rewriter *rewriter, const Node *node);
