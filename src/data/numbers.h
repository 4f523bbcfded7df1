// Converting and copying runs of numbers, in loops that the compiler vectorises.
#pragma once

#include "data/types.h"

enum {
    NUMBERS_BLOCK = 512 // A count whose doubles stay in the fastest cache.
};

// Before a function whose loops should use the widest vectors that the machine has.
#if defined(__x86_64__) && defined(__GLIBC__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

// False if a number may not fit. An integer is then undefined, and a float is the nearest one or
// an infinity. Neither function needs aligned memory.
bool numbers_convert(Scalar held, const void *from, Scalar wanted, void *to, size_t count);

// Copies numbers of `size` bytes that are a stride apart. `swaps` reverses the bytes of each.
void numbers_copy(size_t size, bool swaps, const unsigned char *from, size_t from_stride,
                  unsigned char *to, size_t to_stride, size_t count);
