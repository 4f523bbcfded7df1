// Follows each pointer to the object that it was derived from. Beside every pointer variable the
// new text keeps a range: the object's number and size, and the pointer's offset in it.
//
// The `lower` functions work inside a statement expression. They print declarations that evaluate
// the operands once and in order, and return expressions that have no side effects.
#pragma once

#include "frontend/rewriter.h"

// A pointer, or an lvalue.
typedef struct Lowered {
    const char *text;
    const char *range;
    const char *alignment; // If not NULL: the address or offset and what it must be a multiple of.
    const struct RowIndex *rows;
    long long unit;      // The lvalue's offset is a multiple of this.
    bool has_no_address; // No pointer can stand for it, or for its `vector`.
    const char *vector;  // Of a swizzle: the vector that `range` covers,
    CXType vector_type;
    unsigned lane_count; // and which of its lanes are meant.
    unsigned char lanes[16];
} Lowered;

// An index into an array that is only part of an object.
typedef struct RowIndex {
    const struct RowIndex *next;
    const char *index;
    long long length;
} RowIndex;

Lowered pointers_lower(Rewriter *rewriter, Node *pointer);
Lowered pointers_lower_lvalue(Rewriter *rewriter, Node *lvalue);

// The lvalue `*pointer`, where `node` is the pointer's expression.
Lowered pointers_dereference(const Rewriter *rewriter, const Node *node, Lowered pointer);

// Whether reading or writing this expression needs a check.
bool pointers_needs_check(const Rewriter *rewriter, const Node *lvalue);

// Whether a private variable has a mask of the bytes that have been written.
bool pointers_has_mask(const Rewriter *rewriter, const Node *variable);

// The name of a traced variable's range.
const char *pointers_range_name(const Node *variable);

// The range of a whole variable.
const char *pointers_range_of(Rewriter *rewriter, Node *variable);

// Gives each of a kernel's `local` variables its offset, and returns the bytes of all.
long long pointers_place_locals(const Node *kernel);

// Lowers `value` and gives its range to `variable`, a declaration. Returns the pointer.
const char *pointers_lower_into(Rewriter *rewriter, const Node *variable, Node *value);

// Lowers a call to one of the program's functions, and returns the call.
const char *pointers_lower_call(Rewriter *rewriter, Node *call);

// In a trace, an image has a range too, which only tells its object.
const char *pointers_image_range(const Node *image);

// An expression for a sampler's range, whose size holds the sampler's properties.
const char *pointers_sampler_range(const Rewriter *rewriter, const Node *sampler);
