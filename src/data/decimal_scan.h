// The quick way from text to a scalar, in a header so that loops over cells inline it.
#pragma once

#include "data/types.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// A number of the commonest form, such as -12.5e3, with at most 19 significant digits.
typedef struct Decimal {
    uint64_t digits;
    int exponent;
    bool is_negative;
    bool is_integer;       // It has neither a mark nor an exponent.
    bool could_be_grouped; // As 12.345, in which the mark may part thousands.
} Decimal;

enum {
    MAX_DIGITS = 19,
    MAX_ZEROS = 30, // Between the mark and those.
    POWERS = 50
};

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

// Appends up to 8 digits at a time. With too many, `digits` wraps.
static inline const char *scan_digits(const char *at, const char *end, uint64_t *digits) {
    static const uint32_t SCALES[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t each = 0x0101010101010101;
    while (end - at >= 8) {
        uint64_t bytes;
        memcpy(&bytes, at, 8);
        bytes = le64toh(bytes) ^ '0' * each;
        uint64_t others = (bytes | (bytes + (128 - 10) * each)) & 128 * each;
        int count = others ? __builtin_ctzll(others) / 8 : 8;
        if (count == 0)
            return at;
        bytes <<= 64 - 8 * count;
        bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
        bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
        *digits = *digits * SCALES[count] + (uint32_t)(bytes * 10000 + (bytes >> 32));
        at += count;
        if (count < 8)
            return at;
    }
    for (; is_digit(*at); at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

// Returns the end of the number at `text`, or NULL if there is none of that form. `*end` must be
// readable, and no part of a number.
static inline const char *decimal_scan(const char *text, const char *end, char mark,
                                       Decimal *number) {
    *number = (Decimal){.is_negative = *text == '-'};
    text += number->is_negative;
    const char *at = scan_digits(text, end, &number->digits), *whole_end = at;
    ptrdiff_t count = at - text;
    if (count == 0 || count > MAX_DIGITS)
        return NULL;
    if (*at == mark && at < end && is_digit(at[1])) {
        const char *fraction = ++at;
        for (count = number->digits ? count : 0; !count && *at == '0' && at < fraction + MAX_ZEROS;)
            at++;
        const char *significant = at;
        at = scan_digits(at, end, &number->digits);
        if (count + (at - significant) > MAX_DIGITS)
            return NULL;
        number->exponent = (int)(fraction - at);
    }
    bool has_power = *at == 'e' || *at == 'E';
    if (has_power) {
        int sign = at[1] == '-' ? -1 : 1, power = 0;
        const char *first = at + 1 + (at[1] == '-' || at[1] == '+');
        for (at = first; at < first + 3 && is_digit(*at); at++)
            power = power * 10 + *at - '0';
        if (at == first || is_digit(*at))
            return NULL;
        number->exponent += sign * power;
    }
    number->could_be_grouped = at - whole_end == 4 && whole_end - text <= 3 && *text != '0' &&
                               *whole_end == mark && !has_power;
    number->is_integer = at == whole_end;
    return at;
}

#define TEN_POWERS(start)                                                                          \
    start##0L, start##1L, start##2L, start##3L, start##4L, start##5L, start##6L, start##7L,        \
        start##8L, start##9L
#define FIFTY_POWERS(start)                                                                        \
    TEN_POWERS(start##0), TEN_POWERS(start##1), TEN_POWERS(start##2), TEN_POWERS(start##3),        \
        TEN_POWERS(start##4)

// Stores what decimal_parse would. False leaves the rare cases and the errors to that.
static inline bool decimal_store(Scalar scalar, const Decimal *number, void *to) {
    static const double SCALES[2][POWERS] = {{FIFTY_POWERS(1e+)}, {FIFTY_POWERS(1e-)}};
    static const long double FINE_SCALES[2][POWERS] = {{FIFTY_POWERS(1e+)}, {FIFTY_POWERS(1e-)}};
    if (scalar_is_integer(scalar)) {
        int64_t size = (int64_t)number->digits;
        return number->is_integer && size >= 0 &&
               !(number->is_negative && scalar == SCALAR_ULONG) &&
               scalar_store_integer(scalar, number->is_negative ? -size : size, to) == CONVERTED;
    }
    int is_fraction = number->exponent < 0, power = abs(number->exponent);
    if (power >= POWERS)
        return false;
    // The true value lies between two bounds. If they round alike, so does it.
    double low, high;
    if (scalar == SCALAR_FLOAT) {
        double value = (double)number->digits * SCALES[is_fraction][power];
        low = (float)(value - value * 0x1p-50);
        high = (float)(value + value * 0x1p-50);
    } else {
        long double value = number->digits * FINE_SCALES[is_fraction][power];
        long double margin = value * (LDBL_MANT_DIG < 64 ? 1 : 0x1p-62);
        low = (double)(value - margin);
        high = (double)(value + margin);
    }
    return low == high && isfinite(low) &&
           scalar_store_real(scalar, low * (1 - 2 * number->is_negative), to) == CONVERTED;
}
