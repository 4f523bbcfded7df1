// Checked loads and stores. A load that fails its check gives zero, and a store does nothing.
#pragma once

#include "frontend/pointers.h"

typedef enum AccessKind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ATOMIC_UPDATE,
    ACCESS_ATOMIC_STORE,
    ACCESS_SYNCHRONIZING, // A volatile read or a compare-and-swap, which only a write races with.
} AccessKind;

typedef struct Access {
    AccessKind kind;
    const Node *node;
    CXType type; // Of the lvalue.
    Space space;
    Lowered lvalue;
    const char *size;    // In bytes, if not that of the lvalue.
    const char *hash;    // Of the value that is written, if it is known.
    bool is_stored;      // The value that is read goes straight into global memory.
    const char *copied;  // If the whole work-group copies: the number of elements.
    const char *address; // This and the next, if they are not those of the lvalue.
    long lanes;
} Access;

// Prints the declaration of a bool that says whether the access may happen, and returns its name.
const char *accesses_check(Rewriter *rewriter, Access access);

// An expression for the hash of a variable's value.
const char *accesses_hash(const Rewriter *rewriter, const char *variable, CXType type);

// Whether the value of an lvalue is wanted, not only its address or a part of it.
bool accesses_is_loaded(const Node *lvalue);

// Whether `accesses_replace` takes the node for a load.
bool accesses_is_load(const Rewriter *rewriter, const Node *node);

// Replaces the node if it is a load, an assignment, ++ or -- that needs a check or an event.
bool accesses_replace(Rewriter *rewriter, Node *node);
