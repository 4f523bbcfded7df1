// The events of a line profile's blocks and calls: see kernels/checks/counts.h.
#pragma once

#include "frontend/rewriter.h"

// Prints an expression that counts a new block, and returns its site. `cause` decides whether it
// runs.
unsigned counters_print_block(Rewriter *rewriter, const Node *cause, bool is_latch);

// The site of the block that a node is in, once its function has been rewritten.
unsigned counters_enclosing(const Node *node);

// These two print a statement, and do nothing unless the program is being counted. The event of a
// call keeps a warp together on its way into the function.
void counters_start_block(Rewriter *rewriter, Node *node, const Node *cause);
void counters_note_call(Rewriter *rewriter, const Node *call);
