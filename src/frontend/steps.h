// For a traced kernel: where a debugger can stop, and the turns of loops.
#pragma once

#include "frontend/rewriter.h"

bool steps_is_label(const Node *node);
bool steps_is_statement(const Node *node);

// Whether a statement does something itself.
bool steps_is_step(const Node *statement);

const Node *steps_without_pragma(const Node *statement);

// Adds the events of a statement, or of a part of a loop's head, and has `inner` do the rest.
bool steps_replace(Rewriter *rewriter, Node *node, Replacer *inner);

// Prints the step at a function's closing brace.
void steps_end_function(Rewriter *rewriter, const Node *function);
