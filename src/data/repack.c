#include "data/repack.h"

#include "data/numbers.h"

#include <string.h>
#include <sys/param.h>

// Constant sizes let the compiler use one load and one store.
static inline void copy_item(void *to, const void *from, size_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 1)
        memcpy(to, from, 1);
    else
        memcpy(to, from, size);
}

static Conversion convert(Scalar held, const void *from, Scalar wanted, void *to) {
    if (!scalar_is_integer(held))
        return scalar_store_real(wanted, scalar_load_real(held, from), to);
    int64_t value = scalar_load_integer(held, from);
    if (value < 0 && held == SCALAR_ULONG)
        return scalar_store_real(wanted, (double)(uint64_t)value, to);
    if (value < 0 && wanted == SCALAR_ULONG)
        return OUT_OF_RANGE;
    return scalar_store_integer(wanted, value, to);
}

Conversion repack_move(const Move *move, const void *from, size_t from_size, void *to,
                       size_t to_size, size_t count, size_t *failed_index) {
    const unsigned char *source = (const unsigned char *)from + move->from_offset;
    unsigned char *target = (unsigned char *)to + move->to_offset;
    Scalar held = move->from_scalar, wanted = move->to_scalar;
    size_t size = scalar_size(held), new_size = scalar_size(wanted);
    if (held == wanted) {
        numbers_copy(size, move->swapped, source, from_size, target, to_size, count);
        return CONVERTED;
    }
    for (size_t first = 0; first < count; first += NUMBERS_BLOCK) {
        size_t length = MIN(count - first, NUMBERS_BLOCK);
        unsigned char gathered[NUMBERS_BLOCK * sizeof(double)], converted[sizeof gathered];
        const unsigned char *in = source + first * from_size;
        unsigned char *out = to_size == new_size ? target + first * to_size : converted;
        if (move->swapped || from_size != size) {
            numbers_copy(size, move->swapped, in, from_size, gathered, size, length);
            in = gathered;
        }
        bool all_fit = numbers_convert(held, in, wanted, out, length);
        for (size_t i = 0; !all_fit && i < length; i++) {
            Conversion outcome = convert(held, in + i * size, wanted, out + i * new_size);
            *failed_index = first + i;
            if (outcome != CONVERTED)
                return outcome;
        }
        if (out == converted)
            numbers_copy(new_size, false, out, new_size, target + first * to_size, to_size, length);
    }
    return CONVERTED;
}

enum {
    TILE = 16 // Columns that move together, so that they fill the target's cache lines.
};

// A column is a run along the first axis.
static size_t column_offset(const Transposition *array, size_t column) {
    size_t offset = 0;
    for (size_t axis = 1; axis < array->axes; column /= array->shape[axis++])
        offset += column % array->shape[axis] * array->strides[axis];
    return offset;
}

void repack_transpose(const Transposition *array, const void *from, size_t first, size_t count,
                      void *to) {
    size_t length = array->shape[0], size = array->item_size;
    const unsigned char *source = from;
    while (count > 0) {
        size_t row = first % length, rows = length - row < count ? length - row : count;
        size_t columns = rows < length ? 1 : count / length < TILE ? count / length : TILE;
        size_t offsets[TILE];
        for (size_t column = 0; column < columns; column++)
            offsets[column] = column_offset(array, first / length + column);
        for (size_t i = 0; i < rows; i++)
            for (size_t column = 0; column < columns; column++)
                copy_item((unsigned char *)to + offsets[column] + (row + i) * array->strides[0],
                          source + (column * length + i) * size, size);
        source += rows * columns * size;
        first += rows * columns;
        count -= rows * columns;
    }
}
