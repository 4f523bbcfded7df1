// Scalars as decimal text, exactly and whatever the locale.
#pragma once

#include "data/types.h"

enum {
    DECIMAL_CAPACITY = 32
};

// A number of the commonest form, such as -12.5e3, with at most 19 significant digits.
typedef struct Decimal {
    uint64_t digits;
    int exponent;
    bool is_negative;
    bool is_integer;       // It has neither a mark nor an exponent.
    bool could_be_grouped; // As 12.345, in which the mark may part thousands.
} Decimal;

// Returns the end of the number at `text`, or NULL if there is none of that form. `*end` must be
// readable, and no part of a number.
const char *decimal_scan(const char *text, const char *end, char mark, Decimal *number);

// Stores what decimal_parse would. False leaves the rare cases and the errors to that.
bool decimal_store(Scalar scalar, const Decimal *number, void *to);

// `text` is a number as C spells it.
Conversion decimal_parse(Scalar scalar, const char *text, void *to);

// Writes few digits that parse back to the same value, and returns the length.
size_t decimal_format(Scalar scalar, const void *from, char decimal_mark,
                      char text[DECIMAL_CAPACITY]);
