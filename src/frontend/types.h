// Questions about the types of nodes.
#pragma once

#include "frontend/tree.h"

// libclang gives a parameter that is declared as an array that type, although it is a pointer. So
// these two take a node.
bool node_is_array(const Node *node);
bool node_is_pointer(const Node *node);

// What a pointer or an array refers to.
CXType node_pointee(const Node *node);
Space node_pointee_space(const Node *node);

// Unlike that of `node_pointee`, it heeds a typedef's `aligned` attribute.
long long node_pointee_alignment(const Node *node);

// How a trace holds a value.
typedef struct ValueType {
    CXType type; // Of a pointer, the type that it points to.
    bool is_pointer;
    Space space;
    bool has_range; // The pointer comes with the number of its object.
} ValueType;

ValueType node_value_type(const Node *node, bool has_range);

// A null pointer constant, with any casts.
bool node_is_null(const Node *node);

bool type_is_array(CXType type);
bool type_is_vector(CXType type);
bool type_is_image(CXType type);
bool type_is_floating(CXType type); // A scalar or a vector.

// Images, samplers, events and the like, which cannot be copied into a variable.
bool type_is_opaque(CXType type);

Space type_space(CXType type);
const char *space_name(Space space);

// Whether a struct or union has more than `limit` members, counting those of its members.
bool type_has_more_fields(CXType type, int limit);

enum {
    MAX_SCALARS = 64
};

// The bytes of a value that are not padding.
typedef struct Scalars {
    unsigned count;
    struct {
        long long offset, size;
    } items[MAX_SCALARS];
} Scalars;

// The first MAX_SCALARS of them, leaving out unions.
Scalars type_scalars(CXType type);
