// The kinds of reduction in reduce.cl. A work-item keeps a `running` result and a `note` in the
// narrowest types that will do: kiln_begin sets them, and kiln_add adds the vectors of one
// iteration, of at most 4,096. kiln_total makes them a `value` and an `extra`, which kiln_merge
// combines.
//
//   KILN_SCALAR, KILN_WIDTH   the type of the numbers, and how many make a vector
//   KILN_NEUTRAL              a number that changes no result
//   KILN_IS_FLOAT             set for float and double
//   KILN_TOTAL                for integers, a type that holds a work-item's sum
//   KILN_PRODUCTS             set to sum x * y in place of x
//   KILN_BEFORE               < or >, to find an extreme in place of a sum
//   KILN_INDEXED              set to find its index too

// A fused multiply-add would spoil the rounding errors that kiln_merge works out.
#pragma OPENCL FP_CONTRACT OFF

#define KILN_PASTE(a, b) a##b
#define KILN_JOIN(a, b) KILN_PASTE(a, b)
#define KILN_VECTOR(name) KILN_JOIN(name, KILN_WIDTH)

typedef KILN_VECTOR(KILN_SCALAR) KilnLanes;
typedef KILN_VECTOR(long) KilnLongs;

#if defined(KILN_BEFORE)

typedef KilnLanes KilnRunning, KilnValue;
typedef KilnLongs KilnExtra; // The index.

// Comparisons give all ones in the lanes where they hold.
typedef __typeof__((KilnLanes)0 == (KilnLanes)0) KilnMask;

// NaN stays out of the running result, whose update is then one quick instruction.
typedef struct {
    KILN_VECTOR(int) when; // The iteration that found it.
    KilnMask has_number;
} KilnNote;

void kiln_begin(KilnRunning *best, KilnNote *note) {
#ifdef KILN_IS_FLOAT
    *best = 0 KILN_BEFORE 1 ? INFINITY : -INFINITY;
    note->has_number = 0;
#else
    *best = KILN_NEUTRAL;
    note->has_number = -1;
#endif
    note->when = 0;
}

void kiln_add(KilnRunning *best, KilnNote *note, KilnLanes x, KilnLanes y, uint iteration) {
#ifdef KILN_INDEXED
    KilnMask is_better = (x KILN_BEFORE * best) | ((x == x) & ~note->has_number);
    note->when = KILN_VECTOR(convert_int)(is_better) ? (KILN_VECTOR(int))iteration : note->when;
#endif
    note->has_number |= x == x;
    *best = x KILN_BEFORE * best ? x : *best;
}

constant long KILN_LANES[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

void kiln_total(KilnValue *value, KilnExtra *index, KilnRunning best, KilnNote note, long first,
                long stride) {
    *value = note.has_number ? best : (KilnLanes)KILN_NEUTRAL;
#ifdef KILN_INDEXED
    *index = (first + KILN_VECTOR(convert_long)(note.when) * stride) * KILN_WIDTH +
             KILN_VECTOR(vload)(0, KILN_LANES);
#else
    *index = 0;
#endif
}

void kiln_merge(KilnValue *value, KilnExtra *index, KilnValue other, KilnExtra other_index) {
    KilnMask is_better = (other KILN_BEFORE * value) | (*value != *value); // NaN always loses.
#ifdef KILN_INDEXED
    KilnLongs is_earlier_tie = KILN_VECTOR(convert_long)(other == *value) & (other_index < *index);
    *index = select(*index, other_index, KILN_VECTOR(convert_long)(is_better) | is_earlier_tie);
#endif
    *value = is_better ? other : *value;
}

#elif defined(KILN_IS_FLOAT)

typedef KilnLanes KilnRunning, KilnValue;
typedef KilnLanes KilnNote, KilnExtra; // What rounding has taken from the sum.

// Knuth's two-sum finds the exact error of an addition, whichever operand is larger.
void kiln_merge(KilnValue *sum, KilnExtra *lost, KilnValue other, KilnExtra other_lost) {
    KilnLanes rounded = *sum + other;
    KilnLanes arrived = rounded - *sum;
    *lost += (*sum - (rounded - arrived)) + (other - arrived) + other_lost;
    *sum = rounded;
}

void kiln_begin(KilnRunning *sum, KilnNote *lost) {
    *sum = *lost = 0;
}

void kiln_add(KilnRunning *sum, KilnNote *lost, KilnLanes x, KilnLanes y, uint iteration) {
#ifdef KILN_PRODUCTS
    x *= y;
#endif
    kiln_merge(sum, lost, x, -(KilnLanes)0); // The compiler drops the addition of minus zero.
}

void kiln_total(KilnValue *value, KilnExtra *extra, KilnRunning sum, KilnNote lost, long first,
                long stride) {
    *value = sum;
    *extra = lost;
}

#else

#define KILN_WIDEN KILN_VECTOR(KILN_JOIN(convert_, KILN_TOTAL))

typedef KILN_VECTOR(KILN_TOTAL) KilnRunning;
typedef KILN_VECTOR(ulong) KilnValue; // Unsigned, so that it may wrap.
typedef int KilnNote, KilnExtra;      // Unused.

void kiln_begin(KilnRunning *sum, KilnNote *unused) {
    *sum = *unused = 0;
}

void kiln_add(KilnRunning *sum, KilnNote *unused, KilnLanes x, KilnLanes y, uint iteration) {
#ifdef KILN_PRODUCTS
    *sum += KILN_WIDEN(x) * KILN_WIDEN(y);
#else
    *sum += KILN_WIDEN(x);
#endif
}

void kiln_total(KilnValue *value, KilnExtra *extra, KilnRunning sum, KilnNote unused, long first,
                long stride) {
    *value = KILN_VECTOR(convert_ulong)(sum);
    *extra = 0;
}

void kiln_merge(KilnValue *sum, KilnExtra *unused, KilnValue other, KilnExtra other_unused) {
    *sum += other;
}

#endif
