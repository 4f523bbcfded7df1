// For a traced kernel: the events that give variables their first values.
#pragma once

#include "frontend/rewriter.h"

// Whether a node declares a private or local variable, or a parameter, whose value can be recorded.
bool variables_is_recorded(const Node *node);

// Prints the event of a function's start, and the values of its parameters.
void variables_enter(Rewriter *rewriter, Node *function);

// Call when a declaration's initializer has been written.
void variables_declare(Rewriter *rewriter, Node *variable);

// Prints, after an `asm` statement, the values of the variables that it names.
void variables_follow_assembly(Rewriter *rewriter, Node *statement);

// Gives a site to each name of a variable that has no event: the host knows its value.
void variables_list_references(Rewriter *rewriter, const Node *function);
