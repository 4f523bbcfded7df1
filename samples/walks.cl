// A hash in place of a generator's state: the same walker and frame always give the same step.
float2 random_step(uint walker, uint frame) {
    uint x = walker * 0x9e3779b9U + frame * 0x85ebca6bU;
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    x ^= x >> 16;
    return (float2)(x & 0xffff, x >> 16) / 32767.5f - 1;
}

kernel void walk(global float2 *walkers, uint frame, float shear) {
    size_t i = get_global_id(0);
    float2 at = walkers[i];
    walkers[i] = at * 0.99f + random_step(i, frame) + (float2)(shear * at.y, 0);
}
