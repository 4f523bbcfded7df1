#include "data/types.h"

#include "data/half.h"

#include <math.h>
#include <string.h>

static const struct {
    size_t size;
    int64_t min, max;
} SCALARS[] = {
    [SCALAR_CHAR] = {1, INT8_MIN, INT8_MAX},
    [SCALAR_UCHAR] = {1, 0, UINT8_MAX},
    [SCALAR_SHORT] = {2, INT16_MIN, INT16_MAX},
    [SCALAR_USHORT] = {2, 0, UINT16_MAX},
    [SCALAR_INT] = {4, INT32_MIN, INT32_MAX},
    [SCALAR_UINT] = {4, 0, UINT32_MAX},
    [SCALAR_LONG] = {8, INT64_MIN, INT64_MAX},
    [SCALAR_ULONG] = {8, INT64_MIN, INT64_MAX},
    [SCALAR_HALF] = {2, 0, 0},
    [SCALAR_FLOAT] = {4, 0, 0},
    [SCALAR_DOUBLE] = {8, 0, 0},
};

static const double FLOAT_OVERFLOW = 0x1.ffffffp127; // As HALF_OVERFLOW.

#define STORE(c_type, value, to) memcpy(to, &(c_type){(c_type)(value)}, sizeof(c_type))
#define LOAD(c_type, from) (*(c_type *)memcpy(&(c_type){0}, from, sizeof(c_type)))

size_t scalar_size(Scalar scalar) {
    return SCALARS[scalar].size;
}

Conversion scalar_store_integer(Scalar scalar, int64_t value, void *to) {
    if (scalar == SCALAR_FLOAT) { // Going through double would round twice.
        STORE(float, value, to);
        return CONVERTED;
    }
    if (!scalar_is_integer(scalar))
        return scalar_store_real(scalar, (double)value, to);
    if (value < SCALARS[scalar].min || value > SCALARS[scalar].max)
        return OUT_OF_RANGE;
    switch (SCALARS[scalar].size) {
    case 1:
        STORE(uint8_t, value, to);
        break;
    case 2:
        STORE(uint16_t, value, to);
        break;
    case 4:
        STORE(uint32_t, value, to);
        break;
    default:
        STORE(uint64_t, value, to);
    }
    return CONVERTED;
}

static Conversion store_whole_real(Scalar scalar, double value, void *to) {
    if (value != floor(value))
        return NOT_WHOLE;
    if (scalar == SCALAR_ULONG) {
        if (value < 0 || value >= 0x1p64)
            return OUT_OF_RANGE;
        STORE(uint64_t, value, to);
        return CONVERTED;
    }
    if (value < -0x1p63 || value >= 0x1p63)
        return OUT_OF_RANGE;
    return scalar_store_integer(scalar, (int64_t)value, to);
}

Conversion scalar_store_real(Scalar scalar, double value, void *to) {
    switch (scalar) {
    case SCALAR_FLOAT:
        if (isfinite(value) && fabs(value) >= FLOAT_OVERFLOW)
            return OUT_OF_RANGE;
        STORE(float, value, to);
        return CONVERTED;
    case SCALAR_DOUBLE:
        STORE(double, value, to);
        return CONVERTED;
    case SCALAR_HALF:
        if (isfinite(value) && fabs(value) >= HALF_OVERFLOW)
            return OUT_OF_RANGE;
        STORE(uint16_t, half_from_double(value), to);
        return CONVERTED;
    default:
        return store_whole_real(scalar, value, to);
    }
}

int64_t scalar_load_integer(Scalar scalar, const void *from) {
    switch (scalar) {
    case SCALAR_CHAR:
        return LOAD(int8_t, from);
    case SCALAR_UCHAR:
        return LOAD(uint8_t, from);
    case SCALAR_SHORT:
        return LOAD(int16_t, from);
    case SCALAR_USHORT:
        return LOAD(uint16_t, from);
    case SCALAR_INT:
        return LOAD(int32_t, from);
    case SCALAR_UINT:
        return LOAD(uint32_t, from);
    default:
        return LOAD(int64_t, from);
    }
}

double scalar_load_real(Scalar scalar, const void *from) {
    if (scalar == SCALAR_HALF)
        return half_to_float(LOAD(uint16_t, from));
    return scalar == SCALAR_FLOAT ? LOAD(float, from) : LOAD(double, from);
}

static Scalar without_sign(Scalar scalar) {
    return scalar_is_integer(scalar) ? (Scalar)(scalar | 1U) : scalar;
}

bool type_reads_as(const Type *held, const Type *wanted) {
    while (held->kind == TYPE_ARRAY)
        held = held->element;
    while (wanted->kind == TYPE_ARRAY)
        wanted = wanted->element;
    if (held->layout == wanted->layout)
        return true;
    if (held->kind != TYPE_NUMERIC || wanted->kind != TYPE_NUMERIC ||
        without_sign(held->scalar) != without_sign(wanted->scalar))
        return false;
    // A 3-vector has a hidden fourth lane, so it lines up only with other 3- and 4-vectors.
    return (held->count != 3 && wanted->count != 3) || held->size == wanted->size;
}

// Types nest at most MAX_TYPE_DEPTH deep.
size_t type_count_columns(const Type *type) { // NOLINT(misc-no-recursion)
    if (type->kind != TYPE_STRUCT)
        return type->kind == TYPE_ARRAY ? type_count_columns(type->element) : type->count;
    size_t count = 0;
    for (size_t i = 0; i < type->count; i++)
        count += type_count_columns(type->fields[i].type);
    return count;
}

// NOLINTNEXTLINE(misc-no-recursion)
size_t type_visit_numbers(const Type *type, size_t offset, size_t column, NumberVisitor *visit,
                          void *data) {
    size_t next = column;
    for (size_t i = 0; i < type->count; i++) {
        if (type->kind == TYPE_STRUCT) {
            const Field *field = &type->fields[i];
            next = type_visit_numbers(field->type, offset + field->offset, next, visit, data);
        } else if (type->kind == TYPE_ARRAY) {
            const Type *element = type->element;
            next = type_visit_numbers(element, offset + i * element->size, column, visit, data);
        } else {
            visit(data, type->scalar, offset + i * scalar_size(type->scalar), next++);
        }
    }
    return next;
}
