// Builds the tree that <kiln/bvh.h> walks, after Tero Karras (2012). Sorting the triangles along
// a Z-order curve makes every branch a run of them, which it can find with no help from the others.
//
// A run's box comes from a pyramid: the triangles' boxes, then one for each eight of those, and so
// on up to one for all. That needs no atomics, so the tree is the same in every run.
#include <kiln/bvh.h>

#define FAN 8
#define EMPTY box_between((float4)(FLT_MAX), (float4)(-FLT_MAX))
#define LARGEST 1e18f // A product of two lengths must not overflow.

typedef struct {
    float4 low, high;
} Box;

static Box box_between(float4 low, float4 high) {
    Box box = {low, high};
    return box;
}

static Box merged(Box a, Box b) {
    return box_between(a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high);
}

static bool is_empty(Box box) {
    return box.low.x > box.high.x;
}

// `layout` is the number of vertices, the floats in a vertex, and the indices in a triangle or 0.
static float4 corner(global const float *vertices, global const uint *indices, uint3 layout,
                     uint triangle, uint which) {
    uint index = layout.z ? indices[(size_t)triangle * layout.z + which] : triangle * 3 + which;
    if (index >= layout.x)
        return (float4)(FLT_MAX);
    global const float *p = vertices + (size_t)index * layout.y;
    return (float4)(p[0], p[1], p[2], 0);
}

// A triangle with no area, or with a corner that is missing or not finite, has an empty box.
static Box box_of(float4 a, float4 b, float4 c) {
    if (!all(fabs(a) < LARGEST && fabs(b) < LARGEST && fabs(c) < LARGEST) ||
        all(kiln_ray_cross(b.xyz - a.xyz, c.xyz - a.xyz) == 0.0f))
        return EMPTY;
    Box box = merged(merged(box_between(a, a), box_between(b, b)), box_between(c, c));
    float4 reach = fmax(-box.low, box.high);
    float margin = 1e-6f * fmax(reach.x, fmax(reach.y, reach.z)); // For rays along a face.
    return box_between(box.low - margin, box.high + margin);
}

// Stores the triangles, in the order given, as leaves and as the base of the pyramid.
kernel void place_leaves(global const float *vertices, global const uint *indices, uint3 layout,
                         uint count, global const uint *order, int is_sorted, global Box *boxes,
                         global Bvh *bvh) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    uint triangle = is_sorted ? order[i] : i;
    float4 a = corner(vertices, indices, layout, triangle, 0),
           b = corner(vertices, indices, layout, triangle, 1),
           c = corner(vertices, indices, layout, triangle, 2);
    boxes[i] = box_of(a, b, c);
    if (is_sorted) {
        Bvh leaf = {a, b, c, (int4)((int)triangle, 0, 0, 0)};
        bvh[count + i] = leaf;
    }
}

// Makes the level that follows the `count` boxes from `first` on.
kernel void stack_boxes(global Box *boxes, uint first, uint count) {
    uint i = get_global_id(0);
    if (i * FAN >= count)
        return;
    Box box = EMPTY;
    for (uint j = i * FAN; j < i * FAN + FAN && j < count; j++)
        box = merged(box, boxes[first + j]);
    boxes[first + count + i] = box;
}

// Puts two zeros after each of 16 bits.
static ulong spread(ulong bits) {
    bits = (bits | bits << 16) & 0x0000ff0000ffUL;
    bits = (bits | bits << 8) & 0x00f00f00f00fUL;
    bits = (bits | bits << 4) & 0x0c30c30c30c3UL;
    return (bits | bits << 2) & 0x249249249249UL;
}

// A triangle's place on the curve: its centre within the scene's cube, with the bits interleaved.
kernel void encode(global const Box *boxes, uint count, uint top, global ulong *codes,
                   global uint *order) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    order[i] = i;
    Box box = boxes[i], scene = boxes[top];
    if (is_empty(box)) {
        codes[i] = (1UL << 48) - 1;
        return;
    }
    float4 size = scene.high - scene.low;
    float4 unit = ((box.low + box.high) / 2 - scene.low) / fmax(size.x, fmax(size.y, size.z));
    uint4 cell = convert_uint4(clamp(unit * 65536, 0.0f, 65535.0f));
    codes[i] = spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z);
}

// How many leading bits two codes share. Ranks tell equal codes apart.
static int shared_bits(global const ulong *codes, int count, int i, int j) {
    if (j < 0 || j >= count)
        return -1;
    return codes[i] != codes[j] ? (int)clz(codes[i] ^ codes[j]) : 64 + clz(i ^ j);
}

// How far one can go from i, up or down, while more than `bits` are shared.
static int run_length(global const ulong *codes, int count, int i, int direction, int bits) {
    int stride = 1, length = 0;
    while (shared_bits(codes, count, i, i + direction * stride) > bits)
        stride *= 2;
    for (stride /= 2; stride > 0; stride /= 2)
        if (shared_bits(codes, count, i, i + direction * (length + stride)) > bits)
            length += stride;
    return length;
}

// Takes the odd boxes at both ends, and leaves whole eights to the level above.
static Box box_of_run(global const Box *boxes, int count, int first, int after) {
    Box box = EMPTY;
    while (first < after) {
        for (; first < after && first % FAN != 0; first++)
            box = merged(box, boxes[first]);
        for (; first < after && after % FAN != 0; after--)
            box = merged(box, boxes[after - 1]);
        boxes += count;
        count = (count + FAN - 1) / FAN, first /= FAN, after /= FAN;
    }
    return box;
}

static Bvh branch(Box a, int to_a, Box b, int to_b) {
    Bvh node = {(float4)(a.low.x, b.low.x, a.high.x, b.high.x),
                (float4)(a.low.y, b.low.y, a.high.y, b.high.y),
                (float4)(a.low.z, b.low.z, a.high.z, b.high.z),
                (int4)(is_empty(a) ? 0 : to_a, is_empty(b) ? 0 : to_b, 0, 0)};
    return node;
}

// Branch i has triangle i at one end of its run. It is element 1 + i, and leaf i is count + i.
kernel void place_branches(global const ulong *codes, global const Box *boxes, int count,
                           global Bvh *bvh) {
    int i = get_global_id(0);
    if (i == max(count - 1, 0))
        bvh[0] = branch(box_of_run(boxes, count, 0, count), count > 1 ? 1 : -1, EMPTY, 0);
    if (i >= count - 1)
        return;
    int below = shared_bits(codes, count, i, i - 1), above = shared_bits(codes, count, i, i + 1);
    int direction = above > below ? 1 : -1;
    int other = i + direction * run_length(codes, count, i, direction, min(below, above));
    int first = min(i, other), last = max(i, other);
    // The children part where the first bit that differs within the run changes.
    int split = first + run_length(codes, count, first, 1, shared_bits(codes, count, first, last));
    bvh[1 + i] = branch(box_of_run(boxes, count, first, split + 1),
                        split == first ? -(count + split) : 1 + split,
                        box_of_run(boxes, count, split + 1, last + 1),
                        split + 1 == last ? -(count + last) : 2 + split);
}
