// From numbers to the levels of a colormap, over a range that is given or measured.

// Flips negative floats so that their bits order as ints do, and back: there are no float atomics.
int reorder(int bits) {
    return bits < 0 ? bits ^ 0x7fffffff : bits;
}

// `extent` starts as the greatest int and the least.
void widen(volatile global int *extent, float least, float greatest) {
    if (least > greatest)
        return;
    if (reorder(as_int(least)) < extent[0])
        atomic_min(extent, reorder(as_int(least)));
    if (reorder(as_int(greatest)) > extent[1])
        atomic_max(extent + 1, reorder(as_int(greatest)));
}

// An empty `range` stands for the one that was measured.
float2 range_in_use(float2 range, global const int *extent) {
    if (range.x == range.y)
        range = (float2)(as_float(reorder(extent[0])), as_float(reorder(extent[1])));
    if (range.x == range.y) // A constant field has no spread to stretch.
        range = (float2)(range.x < 0 ? range.x : 0, range.y > 1 ? range.y : 1);
    return range;
}

#define NAN_PIXEL 0xffff00ffu      // Magenta.
#define INFINITE_PIXEL 0xffffff00u // Cyan.

uint level(float value, float2 range) {
    // Halved so that a range as wide as the floats does not overflow.
    float unit = (0.5f * value - 0.5f * range.x) / (0.5f * range.y - 0.5f * range.x);
    return (uint)(int)((unit > 0 ? (unit < 1 ? unit : 1) : 0) * 255 + 0.5f);
}
