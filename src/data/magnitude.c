#include "data/magnitude.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOWEST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG,
    EXPONENTS = DBL_MAX_EXP - LOWEST_EXPONENT,
    LEAST_SAMPLE = 16, // Fewer numbers may share a sign, or their last bits, by chance.
};

typedef struct Column {
    Scalar scalar;
    size_t negatives, positives, zeros;
    double largest, previous;
    size_t total, by_exponent[EXPONENTS], by_last_bit[EXPONENTS];
} Column;

typedef struct Survey {
    const unsigned char *elements;
    Column *columns;
} Survey;

// Of the highest and the lowest bit that is set, less LOWEST_EXPONENT.
static void find_exponents(double value, int *first, int *last) {
    const uint64_t hidden_bit = UINT64_C(1) << (DBL_MANT_DIG - 1);
    uint64_t bits;
    memcpy(&bits, &(double){fabs(value)}, sizeof bits);
    int scale = bits < hidden_bit ? 0 : (int)(bits / hidden_bit) - 1;
    uint64_t digits = bits - (uint64_t)scale * hidden_bit;
    *first = scale + 63 - __builtin_clzll(digits);
    *last = scale + __builtin_ctzll(digits);
}

static void add_number(void *data, Scalar scalar, size_t offset, size_t index) {
    const Survey *survey = data;
    Column *column = &survey->columns[index];
    column->scalar = scalar;
    double value =
        scalar_is_integer(scalar) ? NAN : scalar_load_real(scalar, survey->elements + offset);
    if (!isfinite(value))
        return;
    *(value < 0 ? &column->negatives : value > 0 ? &column->positives : &column->zeros) += 1;
    // A run of equal numbers counts once, so that a marker such as FLT_MAX is not typical.
    if (value == 0 || value == column->previous)
        return;
    column->previous = value;
    column->largest = fabs(value) > column->largest ? fabs(value) : column->largest;
    int first, last;
    find_exponents(value, &first, &last);
    column->by_exponent[first]++;
    column->by_last_bit[last]++;
    column->total++;
}

static double find_median(const Column *column, const size_t counts[EXPONENTS]) {
    size_t seen = 0;
    for (int i = 0; column->total > 0 && i < EXPONENTS; i++) {
        seen += counts[i];
        if (2 * seen >= column->total)
            return ldexp(1, i + LOWEST_EXPONENT);
    }
    return 0;
}

// What a long computation may be off by, as a share of its operands.
static double noise_share(Scalar scalar) {
    return scalar == SCALAR_HALF ? 1e-3 : scalar == SCALAR_FLOAT ? 1e-6 : 1e-12;
}

// Rounding errors have either sign, so many numbers of one sign are data, however small.
static bool is_one_sided(const Column *column) {
    size_t most = column->negatives > column->positives ? column->negatives : column->positives;
    return most >= LEAST_SAMPLE &&
           (column->negatives + column->positives - most) * LEAST_SAMPLE < most &&
           column->zeros < most;
}

// A difference of numbers between 1/8 and 256 ends in the same bit as they do, however small it is.
static double noise_of_differences(const Column *column) {
    double unit = find_median(column, column->by_last_bit);
    double epsilon = column->scalar == SCALAR_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    bool is_plausible =
        column->scalar != SCALAR_HALF && unit >= epsilon / 16 && unit <= epsilon * 128;
    return is_plausible && column->total >= LEAST_SAMPLE ? 16 * unit : 0;
}

static Magnitude summarize(const Column *column, double largest_of_all) {
    if (scalar_is_integer(column->scalar))
        return (Magnitude){0};
    double typical = find_median(column, column->by_exponent), share = noise_share(column->scalar);
    // A column that scatters about 0 may be what the others cancel to, like an imaginary part.
    bool scatters = column->zeros > 0 || (column->negatives > 0 && column->positives > 0);
    double operand = scatters ? largest_of_all : column->largest;
    // Numbers far below the noise were not computed from that operand.
    bool is_related = !is_one_sided(column) && (typical == 0 || typical >= share * share * operand);
    return (Magnitude){typical,
                       fmax(is_related ? share * operand : 0, noise_of_differences(column))};
}

bool magnitude_measure(const Type *type, const unsigned char *elements, size_t count,
                       Magnitude *magnitudes, Error *error) {
    size_t columns = type_count_columns(type);
    Survey survey = {elements, allocate(columns * sizeof(Column), error)};
    if (!survey.columns)
        return false;
    for (size_t i = 0; i < count; i++)
        type_visit_numbers(type, i * type->size, 0, add_number, &survey);
    double largest = 0;
    for (size_t i = 0; i < columns; i++)
        largest = fmax(largest, survey.columns[i].largest);
    for (size_t i = 0; i < columns; i++)
        magnitudes[i] = summarize(&survey.columns[i], largest);
    free(survey.columns);
    return true;
}
