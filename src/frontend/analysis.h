// What each part of a program does, as far as rewriting needs to know.
#pragma once

#include "frontend/types.h"

// The bits of `Node.contains`. The first three count the functions that are called, too.
enum {
    CONTAINS_MEMORY = 1 << 0,        // A pointer, a subscript, an image, WATCH or ASSERT.
    CONTAINS_BARRIER = 1 << 1,       // Or any call that the whole work-group must reach.
    CONTAINS_UNINITIALIZED = 1 << 2, // A variable without an initializer.
    CONTAINS_EFFECT = 1 << 3,        // It may change what another expression reads.
    CONTAINS_VARIABLE = 1 << 4,
    CONTAINS_ADDRESSED_LITERAL = 1 << 5, // A pointer to a compound literal.
    CONTAINS_JUMP = 1 << 6,              // `break` or `continue`.
    CONTAINS_GOTO = 1 << 7,
    CONTAINS_NAME = 1 << 8,   // Of a function's variable, even a `const` one.
    CONTAINS_NUMBER = 1 << 9, // A literal that the host sets, also in a function that is called.
};

typedef struct Analysis {
    bool has_aligning_cast; // To a pointer type with a stricter alignment.
    bool drops_const;       // Some pointer to const becomes one that may be written through.
    // By address space: whether some pointer's object cannot be told from the source.
    bool has_untraced[SPACE_GENERIC + 1];
    unsigned number_count; // Calls of `kiln_number`: see kernels/checks/numbers.h.
} Analysis;

// Fills in the nodes. Fails the job if the program has something that cannot be rewritten. With
// the name of a `kernel`, only what that one calls is reachable.
Analysis analysis_run(Tree *tree, const char *kernel);

bool analysis_is_kernel(const Tree *tree, const Node *function);

// Whether a call is to the built-in of that name, or with `*` at its end, of that prefix.
bool analysis_calls(const Node *call, const char *name);
bool analysis_is_barrier(const Node *call);

// Whether a node is `marker(), expression`: see markers.h.
bool analysis_is_marker(const Node *node);

// The text that WATCH or ASSERT was given, as a C string.
const char *analysis_marked_text(const Tree *tree, const Node *marker);

// Whether an expression has the same value in every work-item, and may be needed as a constant.
bool analysis_is_constant(const Node *node);

// A pointer variable whose every assignment is in sight.
bool analysis_is_traced_variable(const Node *node);

// Whether a pointer expression, without its parentheses, starts anew: it is loaded from memory,
// made from an integer or returned by a built-in.
bool analysis_is_untraced(const Node *node);

// Of a subscript: the pointer, array or vector, which C allows on either side.
Node *analysis_subscripted(const Node *subscript);
