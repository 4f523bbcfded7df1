// For a line profile: finds the basic blocks, whose runs are counted.
#pragma once

#include "frontend/rewriter.h"

// Starts a block at a node if one starts there, and has `inner` do the rest.
bool blocks_replace(Rewriter *rewriter, Node *node, Replacer *inner);
