// OpenCL C types as the device lays them out, and conversion of single numbers to and from them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each unsigned type follows its signed twin.
typedef enum Scalar {
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_SHORT,
    SCALAR_USHORT,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
} Scalar;

typedef enum TypeKind {
    TYPE_NUMERIC, // A scalar or a vector.
    TYPE_ARRAY,
    TYPE_STRUCT,
} TypeKind;

enum {
    MAX_TYPE_DEPTH = 32
};

typedef struct Type Type;

typedef struct Field {
    const char *name;
    size_t offset;
    const Type *type;
    bool optional; // A member of a union.
} Field;

struct Type {
    TypeKind kind;
    size_t size;
    size_t count;   // Of lanes, elements or fields.
    int depth;      // Levels of arrays and structs; at most MAX_TYPE_DEPTH.
    int64_t layout; // Equal for types that differ only in name.
    Scalar scalar;
    const Type *element;
    Field fields[];
};

typedef enum Conversion {
    CONVERTED,
    NOT_WHOLE,
    OUT_OF_RANGE,
} Conversion;

// As Lua's messages know it.
static inline const char *conversion_name(Conversion failure) {
    return failure == NOT_WHOLE ? "not_whole" : "out_of_range";
}

size_t scalar_size(Scalar scalar);

static inline bool scalar_is_integer(Scalar scalar) {
    return scalar < SCALAR_HALF;
}

static inline bool type_is_scalar(const Type *type) {
    return type->kind == TYPE_NUMERIC && type->count == 1;
}

// A negative `value` gives a ulong its 64 bits, as Lua has no unsigned integers.
// Neither the stores nor the loads need aligned memory.
Conversion scalar_store_integer(Scalar scalar, int64_t value, void *to);
Conversion scalar_store_real(Scalar scalar, double value, void *to);
int64_t scalar_load_integer(Scalar scalar, const void *from);
double scalar_load_real(Scalar scalar, const void *from);

// A column is one lane of one field. The elements of an array share theirs.
size_t type_count_columns(const Type *type);

typedef void NumberVisitor(void *data, Scalar scalar, size_t offset, size_t column);

// Visits each number of the element at `offset`. Returns the column after its last.
size_t type_visit_numbers(const Type *type, size_t offset, size_t column, NumberVisitor *visit,
                          void *data);

// Whether a kernel that expects `wanted` reads the numbers that were stored as `held`.
bool type_reads_as(const Type *held, const Type *wanted);
