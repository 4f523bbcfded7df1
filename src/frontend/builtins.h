// Checked calls of the built-in functions that take pointers or images.
#pragma once

#include "frontend/rewriter.h"

// Replaces the node if it is such a call.
bool builtins_replace(Rewriter *rewriter, Node *node);

// Whether a trace has the call's value as a load.
bool builtins_reads_memory(const Node *call);

// A built-in without checks may initialise what it is given, so those pointers count as untraced.
void builtins_note_unknown(Rewriter *rewriter);
