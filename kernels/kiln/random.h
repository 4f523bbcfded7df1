// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), which scrambles a
// counter. A work-item needs no state between launches: a seed and a stream number are enough.
//
//   Random rng = random_stream(frame, get_global_id(0));
//   float x = random_float(&rng);
#ifndef KILN_RANDOM_H
#define KILN_RANDOM_H

static inline uint4 kiln_philox_round(uint4 words, uint2 key, uint number) {
    key += number * (uint2)(0x9E3779B9u, 0xBB67AE85u);
    ulong first = (ulong)words.x * 0xD2511F53u, second = (ulong)words.z * 0xCD9E8D57u;
    return (uint4)((uint)(second >> 32) ^ words.y ^ key.x, (uint)second,
                   (uint)(first >> 32) ^ words.w ^ key.y, (uint)first);
}

// Four random words for each counter and key. No loop, for rusticl rations a kernel's turns.
static inline uint4 random_philox(uint4 counter, uint2 key) {
    counter = kiln_philox_round(kiln_philox_round(counter, key, 0), key, 1);
    counter = kiln_philox_round(kiln_philox_round(counter, key, 2), key, 3);
    counter = kiln_philox_round(kiln_philox_round(counter, key, 4), key, 5);
    counter = kiln_philox_round(kiln_philox_round(counter, key, 6), key, 7);
    return kiln_philox_round(kiln_philox_round(counter, key, 8), key, 9);
}

typedef struct KilnRandom {
    uint4 words; // Made and not yet drawn, the next in x.
    ulong seed, stream;
    ulong drawn; // How many words.
} Random;

static inline void kiln_random_refill(Random *rng) {
    ulong block = rng->drawn >> 2;
    uint4 counter =
        (uint4)((uint)block, (uint)(block >> 32), (uint)rng->stream, (uint)(rng->stream >> 32));
    rng->words = random_philox(counter, (uint2)((uint)rng->seed, (uint)(rng->seed >> 32)));
}

// Each pair of seed and stream gives a sequence of its own.
static inline Random random_stream(ulong seed, ulong stream) {
    Random rng = {(uint4)(0), seed, stream, 0};
    return rng;
}

// Jumps, at once, to where the stream is after that many calls of random_uint.
static inline void random_seek(Random *rng, ulong position) {
    rng->drawn = position;
    if (position & 3)
        kiln_random_refill(rng);
    if (position & 2)
        rng->words = rng->words.zwxy;
    if (position & 1)
        rng->words = rng->words.yzwx;
}

static inline uint random_uint(Random *rng) {
    if ((rng->drawn & 3) == 0)
        kiln_random_refill(rng);
    uint word = rng->words.x;
    rng->words = rng->words.yzwx;
    rng->drawn++;
    return word;
}

static inline ulong random_ulong(Random *rng) {
    ulong low = random_uint(rng);
    return low | (ulong)random_uint(rng) << 32;
}

// From 0 to count - 1. Two words make the bias less than 2^-32.
static inline uint random_below(Random *rng, uint count) {
    ulong low = (ulong)random_uint(rng) * count;
    return (uint)(((ulong)random_uint(rng) * count + (low >> 32)) >> 32);
}

// From 0 up to, but never, 1. Nothing is rounded, so every device gives the same bits.
static inline float random_float(Random *rng) {
    return (float)(int)(random_uint(rng) >> 8) * 0x1p-24f;
}

static inline float2 random_float2(Random *rng) {
    float x = random_float(rng);
    return (float2)(x, random_float(rng));
}

static inline float3 random_float3(Random *rng) {
    float2 xy = random_float2(rng);
    return (float3)(xy.x, xy.y, random_float(rng));
}

static inline float4 random_float4(Random *rng) {
    float3 xyz = random_float3(rng);
    return (float4)(xyz, random_float(rng));
}

// Taylor's series for half the angle, then squared. cos() and sin() must cope with any angle, which
// makes them slow to run on PoCL and slow to compile on rusticl.
static inline float2 random_on_circle(Random *rng) {
    float angle = (random_float(rng) - 0.5f) * M_PI_F, squared = angle * angle;
    float2 w = 1 - squared / (float2)(11 * 12, 12 * 13);
    w = 1 - squared * (1 / (float2)(9 * 10, 10 * 11)) * w;
    w = 1 - squared * (1 / (float2)(7 * 8, 8 * 9)) * w;
    w = 1 - squared * (1 / (float2)(5 * 6, 6 * 7)) * w;
    w = 1 - squared * (1 / (float2)(3 * 4, 4 * 5)) * w;
    w = (1 - squared * (1 / (float2)(1 * 2, 2 * 3)) * w) * (float2)(1, angle);
    return (float2)(w.x * w.x - w.y * w.y, 2 * w.x * w.y);
}

static inline float2 random_in_circle(Random *rng) {
    float radius = sqrt(random_float(rng));
    return radius * random_on_circle(rng);
}

static inline float3 random_on_sphere(Random *rng) {
    float z = 1 - 2 * random_float(rng);
    float2 xy = sqrt((1 - z) * (1 + z)) * random_on_circle(rng);
    return (float3)(xy.x, xy.y, z);
}

static inline float3 random_in_sphere(Random *rng) {
    float radius = cbrt(random_float(rng));
    return radius * random_on_sphere(rng);
}

// A direction about a unit normal, as likely as its cosine: a bounce off a matt surface.
static inline float3 random_cosine(Random *rng, float3 normal) {
    return normalize(normal + 0.99999f * random_on_sphere(rng)); // The sum is never zero.
}

// Two independent values with mean 0 and deviation 1, by Box and Muller's method.
static inline float2 random_normal2(Random *rng) {
    float radius = sqrt(fabs(2 * log(((float)random_uint(rng) + 0.5f) * 0x1p-32f)));
    return radius * random_on_circle(rng);
}

static inline float random_normal(Random *rng) {
    return random_normal2(rng).x;
}

static inline float3 random_normal3(Random *rng) {
    float2 xy = random_normal2(rng);
    return (float3)(xy.x, xy.y, random_normal(rng));
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

static inline double random_double(Random *rng) {
    return (double)(long)(random_ulong(rng) >> 11) / (double)(1L << 53);
}

static inline double2 random_normal_double2(Random *rng) {
    double radius = sqrt(fabs(2 * log(1 - random_double(rng))));
    double half_turns = 2 * random_double(rng) - 1;
    return radius * (double2)(cospi(half_turns), sinpi(half_turns));
}
#endif

#endif
