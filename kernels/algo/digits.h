// The digits by which a radix sort orders its keys.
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

// Bits that order as an unsigned integer the way that the key should. `flip` has the sign bit set
// for signed integers, and all bits inverted for a descending sort.
KEY ordered(KEY key, KEY flip) {
#ifdef INFINITE
    KEY magnitude = key & ~SIGN;
    if (magnitude > INFINITE)
        return ALL_ONES;                                              // NaN goes last either way.
    return (key & SIGN ? SIGN - magnitude : SIGN + magnitude) ^ flip; // Both zeros give SIGN.
#else
    return key ^ flip;
#endif
}

// A key that no other comes after.
KEY last_key(KEY flip) {
#ifdef INFINITE
    return ALL_ONES;
#else
    return ~flip;
#endif
}

// For kernels with the parameters `flip`, `shift` and `mask`.
#define DIGIT(key) ((uint)(ordered(key, flip) >> shift) & mask)
