// Scalars as decimal text, exactly and whatever the locale.
#pragma once

#include "data/types.h"

enum {
    DECIMAL_CAPACITY = 32
};

// `text` is a number as C spells it.
Conversion decimal_parse(Scalar scalar, const char *text, void *to);

// Writes few digits that parse back to the same value, and returns the length.
size_t decimal_format(Scalar scalar, const void *from, char decimal_mark,
                      char text[DECIMAL_CAPACITY]);
