#include "data/decimal.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
