#include "data/decimal.h"

#include <endian.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

const char *decimal_scan(const char *text, const char *end, char mark, Decimal *number) {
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

bool decimal_store(Scalar scalar, const Decimal *number, void *to) {
    static const long double SCALES[2][POWERS] = {
        {TEN_POWERS(1e0), TEN_POWERS(1e1), TEN_POWERS(1e2), TEN_POWERS(1e3), TEN_POWERS(1e4)},
        {TEN_POWERS(1e-0), TEN_POWERS(1e-1), TEN_POWERS(1e-2), TEN_POWERS(1e-3), TEN_POWERS(1e-4)},
    };
    if (scalar_is_integer(scalar)) {
        int64_t size = (int64_t)number->digits;
        return number->is_integer && size >= 0 &&
               !(number->is_negative && scalar == SCALAR_ULONG) &&
               scalar_store_integer(scalar, number->is_negative ? -size : size, to) == CONVERTED;
    }
    if (abs(number->exponent) >= POWERS || LDBL_MANT_DIG < 64)
        return false;
    // The true value lies between these two. If they round alike, so does it.
    long double value = number->digits * SCALES[number->exponent < 0][abs(number->exponent)];
    long double low = value * (1 - 0x1p-62L), high = value * (1 + 0x1p-62L);
    double rounded = scalar == SCALAR_FLOAT ? (float)low : (double)low;
    return rounded == (scalar == SCALAR_FLOAT ? (float)high : (double)high) && isfinite(rounded) &&
           scalar_store_real(scalar, rounded * (1 - 2 * number->is_negative), to) == CONVERTED;
}

// A script may call os.setlocale.
static locale_t c_locale(void) {
    static locale_t locale;
    if (!locale)
        locale = newlocale(LC_ALL_MASK, "C", NULL);
    return locale;
}

// Not by way of double, which holds only 53 bits.
static Conversion parse_digits(Scalar scalar, const char *text, void *to) {
    errno = 0;
    bool is_unsigned = scalar == SCALAR_ULONG && text[0] != '-';
    int64_t value = is_unsigned ? (int64_t)strtoull(text, NULL, 10) : strtoll(text, NULL, 10);
    if (errno == ERANGE || (scalar == SCALAR_ULONG && !is_unsigned && value < 0))
        return OUT_OF_RANGE;
    return scalar_store_integer(scalar, value, to);
}

Conversion decimal_parse(Scalar scalar, const char *text, void *to) {
    if (scalar_is_integer(scalar)) {
        const char *rest = text + strspn(text, "-0123456789");
        if (rest[0] == '\0' || (rest[0] == '.' && rest[1 + strspn(rest + 1, "0")] == '\0'))
            return parse_digits(scalar, text, to);
    }
    errno = 0;
    // Going through double would round a float twice.
    double value = scalar == SCALAR_FLOAT ? strtof_l(text, NULL, c_locale())
                                          : strtod_l(text, NULL, c_locale());
    return isinf(value) && errno == ERANGE ? OUT_OF_RANGE : scalar_store_real(scalar, value, to);
}

static void format_real(Scalar scalar, const void *from, char *text) {
    double value = scalar_load_real(scalar, from);
    if (!isfinite(value)) {
        snprintf(text, DECIMAL_CAPACITY, "%s", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    locale_t previous = uselocale(c_locale());
    unsigned char again[sizeof(double)];
    for (int digits = scalar == SCALAR_DOUBLE  ? 15
                      : scalar == SCALAR_FLOAT ? 6
                                               : 4;
         digits <= 17; digits++) {
        snprintf(text, DECIMAL_CAPACITY, "%.*g", digits, value);
        if (decimal_parse(scalar, text, again) == CONVERTED &&
            memcmp(again, from, scalar_size(scalar)) == 0)
            break;
    }
    uselocale(previous);
    // Without a mark, a row such as 1,5 could be one number or two.
    if (!strpbrk(text, ".e"))
        memcpy(text + strlen(text), ".0", sizeof ".0");
}

size_t decimal_format(Scalar scalar, const void *from, char decimal_mark,
                      char text[DECIMAL_CAPACITY]) {
    if (scalar == SCALAR_ULONG)
        snprintf(text, DECIMAL_CAPACITY, "%" PRIu64, (uint64_t)scalar_load_integer(scalar, from));
    else if (scalar_is_integer(scalar))
        snprintf(text, DECIMAL_CAPACITY, "%" PRId64, scalar_load_integer(scalar, from));
    else
        format_real(scalar, from, text);
    char *point = strchr(text, '.');
    if (point)
        *point = decimal_mark;
    return strlen(text);
}
