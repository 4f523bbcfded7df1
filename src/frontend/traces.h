// The events of a traced kernel: see kernels/checks/events.h. Each function prints statements, and
// does nothing unless the program is being traced.
#pragma once

#include "frontend/rewriter.h"

typedef struct TracedValue {
    SiteKind kind;
    Node *node;
    const Node *typed; // Has the value's type, if `node` does not.
    CXType type;       // If no node has it.
    const char *name;  // For the site.

    const char *value; // Without side effects. If NULL, `size` bytes are read from `address`.
    const char *size;
    const char *target; // Of a pointer: its range, if that is known.

    const char *place;   // Of a load or a store: the range of the memory,
    const char *bytes;   // its size, if that is not the value's,
    const char *address; // and a pointer to it, if there can be one.
    Space space;
    bool is_partial; // Only some lanes of the value are stored.
} TracedValue;

// Returns the site's number.
unsigned traces_event(Rewriter *rewriter, ReportSite site);

void traces_value(Rewriter *rewriter, TracedValue traced);

// Notes where an object lies, for pointers that have lost their range.
void traces_address(Rewriter *rewriter, const char *range, const char *address);
