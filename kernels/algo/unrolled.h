// A loop over `i` that the compiler writes out, so that arrays indexed by it can be registers.
#pragma once

#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)
