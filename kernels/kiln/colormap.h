// Colormaps, from a value between 0 and 1 to an sRGB colour. kiln.show reads its own from here.
//
// The stops are evenly spaced, and sampled from Matplotlib's. Viridis, inferno, magma and plasma
// are by Stéfan van der Walt, Nathaniel Smith and Eric Firing, turbo is by Anton Mikhailov and
// coolwarm by Kenneth Moreland.
#ifndef KILN_COLORMAP_H
#define KILN_COLORMAP_H

#include "color.h"

// Blends between two or more colours written as 0xRRGGBB. NaN gives the first.
static inline float3 colormap_stops(constant uint *stops, int count, float value) {
    float position = (value > 0 ? (value < 1 ? value : 1) : 0) * (float)(count - 1);
    int below = (int)position < count - 2 ? (int)position : count - 2;
    float3 from = color_from_hex(stops[below]), to = color_from_hex(stops[below + 1]);
    return from + (to - from) * (position - (float)below);
}

static constant uint kiln_gray_stops[] = {0x000000, 0xffffff};

static inline float3 colormap_gray(float value) {
    return colormap_stops(kiln_gray_stops, 2, value);
}

static constant uint kiln_viridis_stops[] = {
    0x440154, 0x470d60, 0x48186a, 0x482374, 0x472d7b, 0x453781, 0x424086, 0x3e4989, 0x3b528b,
    0x375b8d, 0x33638d, 0x2f6b8e, 0x2c728e, 0x297a8e, 0x26828e, 0x23898e, 0x21918c, 0x1f978b,
    0x1f9f88, 0x21a685, 0x27ad81, 0x31b57b, 0x3dbc74, 0x4cc26c, 0x5cc863, 0x6ece58, 0x81d34d,
    0x95d840, 0xaadc32, 0xc0df25, 0xd5e21a, 0xeae51a, 0xfde725};

static inline float3 colormap_viridis(float value) {
    return colormap_stops(kiln_viridis_stops, 33, value);
}

static constant uint kiln_inferno_stops[] = {
    0x000004, 0x040312, 0x0b0724, 0x150b37, 0x210c4a, 0x2f0a5b, 0x3d0965, 0x4a0c6b, 0x57106e,
    0x64156e, 0x71196e, 0x7d1e6d, 0x8a226a, 0x972766, 0xa32c61, 0xb0315b, 0xbc3754, 0xc63d4d,
    0xd04545, 0xda4e3c, 0xe35933, 0xeb6429, 0xf1711f, 0xf67e14, 0xf98c0a, 0xfb9b06, 0xfcaa0f,
    0xfbba1f, 0xf9c932, 0xf5d949, 0xf2e865, 0xf3f586, 0xfcffa4};

static inline float3 colormap_inferno(float value) {
    return colormap_stops(kiln_inferno_stops, 33, value);
}

static constant uint kiln_magma_stops[] = {
    0x000004, 0x030312, 0x0a0822, 0x130d34, 0x1d1147, 0x29115a, 0x36106b, 0x440f76, 0x51127c,
    0x5d177f, 0x6a1c81, 0x762181, 0x832681, 0x902a81, 0x9c2e7f, 0xaa337d, 0xb73779, 0xc23b75,
    0xcf4070, 0xdb476a, 0xe55064, 0xee5b5e, 0xf4695c, 0xf9785d, 0xfb8761, 0xfd9668, 0xfea571,
    0xfeb47b, 0xfec287, 0xfed194, 0xfde0a1, 0xfceeb0, 0xfcfdbf};

static inline float3 colormap_magma(float value) {
    return colormap_stops(kiln_magma_stops, 33, value);
}

static constant uint kiln_plasma_stops[] = {
    0x0d0887, 0x220690, 0x310597, 0x3f049c, 0x4c02a1, 0x5901a5, 0x6600a7, 0x7201a8, 0x7e03a8,
    0x8a09a5, 0x9511a1, 0xa01a9c, 0xaa2395, 0xb32c8e, 0xbc3587, 0xc43e7f, 0xcc4778, 0xd24f71,
    0xd9586a, 0xdf6263, 0xe56b5d, 0xeb7556, 0xf07f4f, 0xf48948, 0xf89441, 0xfb9f3a, 0xfdab33,
    0xfeb72d, 0xfdc328, 0xfcd025, 0xf9dd25, 0xf5eb27, 0xf0f921};

static inline float3 colormap_plasma(float value) {
    return colormap_stops(kiln_plasma_stops, 33, value);
}

static constant uint kiln_turbo_stops[] = {
    0x30123b, 0x392a73, 0x4040a2, 0x4456c7, 0x466be3, 0x4680f6, 0x4294ff, 0x37a8fa, 0x28bceb,
    0x1ccdd8, 0x18ddc2, 0x1fe9af, 0x32f298, 0x4ef97d, 0x6dfe62, 0x8bff4b, 0xa4fc3c, 0xb7f735,
    0xcbed34, 0xdde037, 0xecd13a, 0xf7c13a, 0xfdae35, 0xfe992c, 0xfb8122, 0xf56918, 0xec530f,
    0xe14109, 0xd23105, 0xc12302, 0xac1701, 0x950d01, 0x7a0403};

static inline float3 colormap_turbo(float value) {
    return colormap_stops(kiln_turbo_stops, 33, value);
}

static constant uint kiln_coolwarm_stops[] = {
    0x3b4cc0, 0x445acc, 0x4e68d8, 0x5875e1, 0x6282ea, 0x6c8ff1, 0x779af7, 0x82a6fb, 0x8db0fe,
    0x98b9ff, 0xa3c2fe, 0xaec9fc, 0xb9d0f9, 0xc3d5f4, 0xccd9ed, 0xd5dbe5, 0xdddcdc, 0xe4d9d2,
    0xebd3c6, 0xf1cdba, 0xf4c5ad, 0xf7bca1, 0xf7b194, 0xf7a688, 0xf49a7b, 0xf18d6f, 0xec7f63,
    0xe57058, 0xde614d, 0xd55042, 0xcb3e38, 0xc0282f, 0xb40426};

static inline float3 colormap_coolwarm(float value) {
    return colormap_stops(kiln_coolwarm_stops, 33, value);
}

#endif
