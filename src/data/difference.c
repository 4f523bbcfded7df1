#include "data/difference.h"

#include "data/numbers.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_BYTES = 4096 // Equal blocks are skipped whole.
};

typedef struct Walk {
    const unsigned char *actual, *expected;
    Tolerance tolerance;
    Difference total;
    bool differs, is_unequal, is_not_finite; // These and `worst`, of the current element.
    double worst;
} Walk;

// Counts the representable numbers from zero, so that neighbours are 1 apart.
static int64_t rank_of(const unsigned char *from, size_t size) {
    uint64_t bits = 0, sign;
    if (size == sizeof(uint32_t)) {
        memcpy(&bits, from, sizeof(uint32_t));
        sign = UINT64_C(1) << 31;
    } else {
        memcpy(&bits, from, size);
        sign = UINT64_C(1) << (size == sizeof(uint16_t) ? 15 : 63);
    }
    return bits & sign ? -(int64_t)(bits ^ sign) : (int64_t)bits;
}

static double load_real(Scalar scalar, const unsigned char *from) {
    if (scalar != SCALAR_FLOAT)
        return scalar_load_real(scalar, from);
    float value;
    memcpy(&value, from, sizeof value);
    return value;
}

static double distance(int64_t a, int64_t b, bool is_unsigned) {
    bool is_above = is_unsigned ? (uint64_t)a > (uint64_t)b : a > b;
    return (double)(is_above ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a);
}

static void raise_to(double *largest, double value) {
    *largest = value > *largest ? value : *largest;
}

static void note_mismatch(Walk *walk, Scalar scalar, size_t offset, double error) {
    if (walk->total.count == 0 && !walk->differs) {
        walk->total.first = offset;
        walk->total.first_scalar = scalar;
    }
    walk->differs = true;
    raise_to(&walk->worst, error);
}

static void note_error(Walk *walk, double error, double expected) {
    walk->is_unequal = true;
    raise_to(&walk->total.absolute, error);
    if (expected != 0)
        raise_to(&walk->total.relative, error / fabs(expected));
}

static double absolute_tolerance(const Tolerance *tolerance, size_t column) {
    return tolerance->by_column ? tolerance->by_column[column] : tolerance->absolute;
}

static bool is_tolerated(const Tolerance *tolerance, size_t column, double error, double expected,
                         double ulp) {
    return error <= absolute_tolerance(tolerance, column) ||
           error <= tolerance->relative * fabs(expected) || ulp <= tolerance->ulp;
}

static void compare_integers(Walk *walk, Scalar scalar, size_t offset, size_t column) {
    int64_t actual = scalar_load_integer(scalar, walk->actual + offset);
    int64_t expected = scalar_load_integer(scalar, walk->expected + offset);
    if (actual == expected)
        return;
    bool is_unsigned = scalar == SCALAR_ULONG;
    double error = distance(actual, expected, is_unsigned);
    note_error(walk, error, is_unsigned ? (double)(uint64_t)expected : (double)expected);
    if (error > absolute_tolerance(&walk->tolerance, column))
        note_mismatch(walk, scalar, offset, error);
}

static void compare_reals(Walk *walk, Scalar scalar, size_t offset, size_t column) {
    double actual = load_real(scalar, walk->actual + offset);
    double expected = load_real(scalar, walk->expected + offset);
    if (actual == expected || (isnan(actual) && isnan(expected)))
        return;
    if (!isfinite(actual) || !isfinite(expected)) {
        walk->is_not_finite = true;
        note_mismatch(walk, scalar, offset, 0);
        return;
    }
    size_t size = scalar_size(scalar);
    double error = fabs(actual - expected);
    double ulp = distance(rank_of(walk->actual + offset, size),
                          rank_of(walk->expected + offset, size), false);
    note_error(walk, error, expected);
    raise_to(&walk->total.ulp, ulp);
    if (!is_tolerated(&walk->tolerance, column, error, expected, ulp))
        note_mismatch(walk, scalar, offset, error);
}

static void compare(void *walk, Scalar scalar, size_t offset, size_t column) {
    if (scalar_is_integer(scalar))
        compare_integers(walk, scalar, offset, column);
    else
        compare_reals(walk, scalar, offset, column);
}

static unsigned char grade(const Walk *walk) {
    if (walk->is_not_finite)
        return GRADE_NOT_FINITE;
    if (!walk->differs)
        return walk->is_unequal ? GRADE_TOLERATED : GRADE_EQUAL;
    double level = GRADE_OF_ONE + 2 * log2(walk->worst);
    return (unsigned char)fmin(fmax(level, GRADE_TOLERATED + 1), GRADE_NOT_FINITE - 1);
}

// The bits of a double that is not negative have its order, and integers' maxima are vectorised.
static inline int64_t larger_bits(int64_t bits, double value) {
    int64_t other;
    memcpy(&other, &value, sizeof other);
    return other > bits ? other : bits;
}

static void raise_to_bits(double *largest, int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    raise_to(largest, value);
}

// What compare_reals does, for a run of floats that are all finite and tolerated, as those of two
// devices mostly are. Otherwise it returns false and changes nothing.
VECTORIZED static bool pass_floats(Walk *walk, size_t offset, size_t count, double absolute) {
    const unsigned char *actuals = walk->actual + offset, *expecteds = walk->expected + offset;
    double relative = walk->tolerance.relative, ulp = walk->tolerance.ulp;
    int64_t most_absolute = 0, most_relative = 0, most_ulp = 0, failures = 0;
    for (size_t i = 0; i < count; i++) {
        float pair[2];
        int32_t ranks[2];
        memcpy(&pair[0], actuals + i * sizeof(float), sizeof(float));
        memcpy(&pair[1], expecteds + i * sizeof(float), sizeof(float));
        memcpy(&ranks[0], &pair[0], sizeof(float));
        memcpy(&ranks[1], &pair[1], sizeof(float));
        double error = fabs((double)pair[0] - pair[1]), size = fabs((double)pair[1]);
        double steps =
            fabs(copysign(ranks[0] & INT32_MAX, pair[0]) - copysign(ranks[1] & INT32_MAX, pair[1]));
        failures |= !((error < INFINITY) &
                      ((error <= absolute) | (error <= relative * size) | (steps <= ulp)));
        most_absolute = larger_bits(most_absolute, error);
        most_relative = larger_bits(most_relative, error / (size > 0 ? size : INFINITY));
        most_ulp = larger_bits(most_ulp, steps);
    }
    if (failures)
        return false;
    raise_to_bits(&walk->total.absolute, most_absolute);
    raise_to_bits(&walk->total.relative, most_relative);
    raise_to_bits(&walk->total.ulp, most_ulp);
    return true;
}

Difference difference_measure(const Type *type, const unsigned char *actual,
                              const unsigned char *expected, size_t count,
                              const Tolerance *tolerance, unsigned char *grades) {
    Walk walk = {.actual = actual, .expected = expected, .tolerance = *tolerance};
    size_t size = type->size, block = BLOCK_BYTES / size + 1;
    bool is_floats = !grades && type->kind == TYPE_NUMERIC && type->scalar == SCALAR_FLOAT &&
                     type->count * sizeof(float) == size;
    double least_tolerance = INFINITY;
    for (size_t column = 0; is_floats && column < type->count; column++)
        least_tolerance = fmin(least_tolerance, absolute_tolerance(tolerance, column));
    if (grades)
        memset(grades, GRADE_EQUAL, count);
    for (size_t first = 0; first < count; first += block) {
        size_t stop = count - first < block ? count : first + block;
        if (memcmp(actual + first * size, expected + first * size, (stop - first) * size) == 0 ||
            (is_floats &&
             pass_floats(&walk, first * size, (stop - first) * type->count, least_tolerance)))
            continue;
        for (size_t i = first; i < stop; i++) {
            if (memcmp(actual + i * size, expected + i * size, size) == 0)
                continue;
            walk.differs = walk.is_unequal = walk.is_not_finite = false;
            walk.worst = 0;
            type_visit_numbers(type, i * size, 0, compare, &walk);
            walk.total.count += walk.differs;
            walk.total.not_finite += walk.is_not_finite;
            if (grades)
                grades[i] = grade(&walk);
        }
    }
    return walk.total;
}

typedef struct ZeroTest {
    const unsigned char *expected;
    const Tolerance *tolerance;
    bool has_nonzero, is_failed;
} ZeroTest;

static void compare_with_zero(void *data, Scalar scalar, size_t offset, size_t column) {
    ZeroTest *test = data;
    const unsigned char *number = test->expected + offset;
    if (scalar_is_integer(scalar)) {
        double error = distance(0, scalar_load_integer(scalar, number), scalar == SCALAR_ULONG);
        test->has_nonzero |= error > 0;
        test->is_failed |= error > absolute_tolerance(test->tolerance, column);
        return;
    }
    double expected = load_real(scalar, number);
    if (expected == 0 || !isfinite(expected))
        return;
    double ulp = distance(0, rank_of(number, scalar_size(scalar)), false);
    test->has_nonzero = true;
    test->is_failed |= !is_tolerated(test->tolerance, column, fabs(expected), expected, ulp);
}

bool difference_admits_zeros(const Type *type, const unsigned char *expected, size_t count,
                             const Tolerance *tolerance, bool *has_nonzero) {
    ZeroTest test = {.expected = expected, .tolerance = tolerance};
    for (size_t i = 0; i < count && !test.is_failed; i++)
        type_visit_numbers(type, i * type->size, 0, compare_with_zero, &test);
    *has_nonzero = test.has_nonzero;
    return !test.is_failed;
}
