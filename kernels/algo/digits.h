// The order of a sort's keys, and the digits by which a radix sort reaches it.
//
//   KEY          uint or ulong: the bits of a key
//   INFINITE     for float keys, the bits of infinity
//   VALUE        uint or ulong: the bits of what moves with a key, if anything does
//   INDEX        uint or ulong: wide enough to count the keys
//   RADIX        how many different digits there are
#pragma once

// Buffers arrive as void, because only their bits matter.
#define KEYS(buffer) ((global KEY *)(buffer))
#define VALUES(buffer) ((global VALUE *)(buffer))

#define ALL_ONES (~(KEY)0)
#define SIGN (ALL_ONES - ALL_ONES / 2)

// ORDERED gives bits that order as an unsigned integer the way that the key should. `flip` has the
// sign bit set for signed integers, and all bits inverted for a descending sort. UNORDERED undoes
// it, unless the key IS_TIED with others of different bits: both zeros give SIGN, and NaN goes last
// either way. All three take vectors too.
#ifdef INFINITE
#define MAGNITUDE(key) ((key) & ~SIGN)
#define ORDERED(key, flip)                                                                         \
    (MAGNITUDE(key) > INFINITE ? ALL_ONES : ((key) >= SIGN ? -(key) : (key) + SIGN) ^ (flip))
#define UNORDERED(bits, flip)                                                                      \
    (((bits) ^ (flip)) >= SIGN ? (bits) ^ (flip) ^ SIGN : -((bits) ^ (flip)))
#define IS_TIED(key) (MAGNITUDE(key) - 1 >= INFINITE)
#else
#define ORDERED(key, flip) ((key) ^ (flip))
#define UNORDERED ORDERED
#define IS_TIED(key) ((key) != (key))
#endif

// A key that no other comes after.
KEY last_key(KEY flip) {
#ifdef INFINITE
    return ALL_ONES;
#else
    return ~flip;
#endif
}

// For kernels with the parameters `flip`, `shift` and `mask`.
#define DIGIT(key) ((uint)(ORDERED(key, flip) >> shift) & mask)
