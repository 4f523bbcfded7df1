// For a line profile: counts how often each basic block runs, and logs blocks and memory accesses.
// See kernels/checks/counts.h. Each function does nothing unless the program is being counted.
#pragma once

#include "frontend/accesses.h"

// Starts a block at a node if one starts there, and has `inner` do the rest.
bool blocks_replace(Rewriter *rewriter, Node *node, Replacer *inner);

// Prints a statement that starts a block at `node`. Whether that runs is decided by `cause`.
void blocks_start(Rewriter *rewriter, Node *node, const Node *cause);

// The site of the block that a node is in, once its function has been rewritten.
unsigned blocks_enclosing(const Node *node);

// Completes the latest site, which is that of the access, and prints its event.
void blocks_note_access(Rewriter *rewriter, const Access *access);
void blocks_note_image(Rewriter *rewriter, const Node *image);

// Prints the event that keeps a warp together on its way into a function.
void blocks_note_call(Rewriter *rewriter, const Node *call);
