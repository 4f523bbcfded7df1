#include "data/numbers.h"

#include "data/half.h"

#include <byteswap.h>
#include <float.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// The loop for one pair of types. `converted` makes a `number` of a `value`.
#define LOOP(scalar, Target, converted, fails)                                                     \
    case scalar:                                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            Stored stored;                                                                         \
            memcpy(&stored, from + i * sizeof stored, sizeof stored);                              \
            Value value = is_half ? (Value)half_to_float((uint16_t)stored) : (Value)stored;        \
            Target number = (Target)(converted);                                                   \
            memcpy(to + i * sizeof number, &number, sizeof number);                                \
            failures |= (fails);                                                                   \
        }                                                                                          \
        break;

// C does not define the cast of a float that is out of range.
#define TO_INTEGER(scalar, Target, low, limit)                                                     \
    LOOP(scalar, Target, !is_real || ((value >= (low)) & (value < (limit))) ? value : 0,           \
         ((Value)number != value) | (!is_real && (number > 0) != (value > 0)))

#define DEFINE_CONVERSIONS(name, StoredType, ValueType)                                            \
    VECTORIZED static bool name(const unsigned char *restrict from, Scalar wanted,                 \
                                unsigned char *restrict to, size_t count) {                        \
        typedef StoredType Stored;                                                                 \
        typedef ValueType Value;                                                                   \
        const bool is_real = (Value)0.5 > 0, is_half = sizeof(Stored) < sizeof(Value);             \
        int failures = 0;                                                                          \
        switch (wanted) {                                                                          \
            TO_INTEGER(SCALAR_CHAR, int8_t, -0x1p7F, 0x1p7F)                                       \
            TO_INTEGER(SCALAR_UCHAR, uint8_t, 0.0F, 0x1p8F)                                        \
            TO_INTEGER(SCALAR_SHORT, int16_t, -0x1p15F, 0x1p15F)                                   \
            TO_INTEGER(SCALAR_USHORT, uint16_t, 0.0F, 0x1p16F)                                     \
            TO_INTEGER(SCALAR_INT, int32_t, -0x1p31F, 0x1p31F)                                     \
            TO_INTEGER(SCALAR_UINT, uint32_t, 0.0F, 0x1p32F)                                       \
            TO_INTEGER(SCALAR_LONG, int64_t, -0x1p63F, 0x1p63F)                                    \
            TO_INTEGER(SCALAR_ULONG, uint64_t, 0.0F, 0x1p64F)                                      \
            LOOP(SCALAR_HALF, uint16_t, half_from_double((double)value),                           \
                 overflows((double)value, HALF_OVERFLOW - 1))                                      \
            LOOP(SCALAR_FLOAT, float, value, is_real &&overflows((double)value, FLT_MAX))          \
            LOOP(SCALAR_DOUBLE, double, value, false)                                              \
        }                                                                                          \
        return !failures;                                                                          \
    }

static inline bool overflows(double value, double limit) {
    return (fabs(value) > limit) & (fabs(value) < INFINITY);
}

DEFINE_CONVERSIONS(from_char, int8_t, int8_t)
DEFINE_CONVERSIONS(from_uchar, uint8_t, uint8_t)
DEFINE_CONVERSIONS(from_short, int16_t, int16_t)
DEFINE_CONVERSIONS(from_ushort, uint16_t, uint16_t)
DEFINE_CONVERSIONS(from_int, int32_t, int32_t)
DEFINE_CONVERSIONS(from_uint, uint32_t, uint32_t)
DEFINE_CONVERSIONS(from_long, int64_t, int64_t)
DEFINE_CONVERSIONS(from_ulong, uint64_t, uint64_t)
DEFINE_CONVERSIONS(from_half, uint16_t, float)
DEFINE_CONVERSIONS(from_float, float, float)
DEFINE_CONVERSIONS(from_double, double, double)

bool numbers_convert(Scalar held, const void *from, Scalar wanted, void *to, size_t count) {
    static __typeof__(from_char) *const FUNCTIONS[] = {
        from_char, from_uchar, from_short, from_ushort, from_int,    from_uint,
        from_long, from_ulong, from_half,  from_float,  from_double,
    };
    return FUNCTIONS[held](from, wanted, to, count);
}

#define COPY(Number, swapped)                                                                      \
    case sizeof(Number):                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            Number number;                                                                         \
            memcpy(&number, from + i * (is_dense ? sizeof number : from_stride), sizeof number);   \
            number = swaps ? (swapped) : number;                                                   \
            memcpy(to + i * (is_dense ? sizeof number : to_stride), &number, sizeof number);       \
        }                                                                                          \
        break;

// NOLINTEND(bugprone-macro-parentheses)

VECTORIZED void numbers_copy(size_t size, bool swaps, const unsigned char *restrict from,
                             size_t from_stride, unsigned char *restrict to, size_t to_stride,
                             size_t count) {
    bool is_dense = from_stride == size && to_stride == size;
    switch (size) {
        COPY(uint8_t, number)
        COPY(uint16_t, bswap_16(number))
        COPY(uint32_t, bswap_32(number))
    default:
        COPY(uint64_t, bswap_64(number))
    }
}
