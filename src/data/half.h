// 16-bit floats. Nothing branches, so that loops over them are vectorised.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

static const double HALF_OVERFLOW = 65520.0; // The smallest magnitude that rounds to infinity.

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00
};

static inline uint16_t half_from_double(double value) {
    // Subnormals share the lowest exponent, and a significand that rounds up carries into the next.
    double size = fabs(value), normal = size > 0x1p-14 ? size : 0x1p-14;
    uint64_t bits, exponent, sum;
    memcpy(&bits, &value, sizeof bits);
    memcpy(&exponent, &normal, sizeof exponent);
    exponent >>= 52;
    // Adding this number rounds to 11 bits, and leaves them at the low end of the sum.
    double shifter;
    memcpy(&shifter, &(uint64_t){(exponent + 42) << 52}, sizeof shifter);
    memcpy(&sum, &(double){size + shifter}, sizeof sum);
    uint64_t finite = ((exponent - 1009) << 10) + (sum & 0xFFF);
    uint64_t special = size >= HALF_OVERFLOW ? HALF_INFINITY : HALF_NAN;
    return (uint16_t)((bits >> 48 & HALF_SIGN) | (size < HALF_OVERFLOW ? finite : special));
}

static inline float half_to_float(uint16_t half) {
    uint32_t rest = half & ~HALF_SIGN, bits = (rest << 13) + (112U << 23), subnormal;
    memcpy(&subnormal, &(float){(float)(int32_t)rest * 0x1p-24F}, sizeof subnormal);
    bits = rest < 0x400 ? subnormal : bits;
    bits = rest < HALF_INFINITY ? bits : rest == HALF_INFINITY ? 0x7F800000 : 0x7FC00000;
    float value;
    memcpy(&value, &(uint32_t){bits | (uint32_t)(half & HALF_SIGN) << 16}, sizeof value);
    return value;
}
