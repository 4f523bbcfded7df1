// Memory arrives in blocks of 32 to 128 bytes, however few of them a kernel wanted.

// Each work-item adds up this many elements, so that reading outweighs writing.
#define READS 8

// Which of all the reads is this item's kth. Neighbouring items make neighbouring reads.
static inline uint turn(uint k) {
    return get_global_id(0) + k * get_global_size(0);
}

// Somewhere below `count`, with no pattern that a cache or a prefetcher could use.
static inline uint anywhere(uint x, uint count) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return (ulong)x * count >> 32;
}

kernel void read_strided(global const uint *data, global uint *sums, uint stride) {
    uint sum = 0;
#pragma unroll
    for (uint k = 0; k < READS; k++)
        sum += data[turn(k) * stride];
    sums[get_global_id(0)] = sum;
}

kernel void read_random(global const uint *data, global uint *sums, uint count) {
    uint sum = 0;
#pragma unroll
    for (uint k = 0; k < READS; k++)
        sum += data[anywhere(turn(k), count)];
    sums[get_global_id(0)] = sum;
}

// Each element holds its own index, so the right sums need no reads. A stride of 0 means random.
kernel void predict(global uint *sums, uint stride, uint count) {
    uint sum = 0;
    for (uint k = 0; k < READS; k++)
        sum += stride > 0 ? turn(k) * stride : anywhere(turn(k), count);
    sums[get_global_id(0)] = sum;
}

// An array of structs keeps each record together. A struct of arrays keeps each field together:
// here, in one buffer, all the first fields, then all the second ones, and so on.
#define FIELDS 8
typedef struct {
    uint fields[FIELDS];
} Record;

// The structs get the numbers 0, 1, 2 ... in order, so they can be the data above as well.
kernel void make_records(global Record *structs, global uint *arrays) {
    uint i = get_global_id(0), count = get_global_size(0);
    for (uint f = 0; f < FIELDS; f++)
        structs[i].fields[f] = arrays[f * count + i] = i * FIELDS + f;
}

kernel void structs_one(global const Record *structs, global uint *sums) {
    sums[get_global_id(0)] = structs[get_global_id(0)].fields[0];
}

kernel void arrays_one(global const uint *arrays, global uint *sums) {
    sums[get_global_id(0)] = arrays[get_global_id(0)];
}

kernel void structs_all(global const Record *structs, global uint *sums) {
    uint i = get_global_id(0), sum = 0;
#pragma unroll
    for (uint f = 0; f < FIELDS; f++)
        sum += structs[i].fields[f];
    sums[i] = sum;
}

kernel void arrays_all(global const uint *arrays, global uint *sums) {
    uint i = get_global_id(0), count = get_global_size(0), sum = 0;
#pragma unroll
    for (uint f = 0; f < FIELDS; f++)
        sum += arrays[f * count + i];
    sums[i] = sum;
}
