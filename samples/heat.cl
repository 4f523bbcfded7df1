// One step of the heat equation on an insulated plate. Rates above 0.25 are unstable.
kernel void diffuse(global const float *src, global float *dst, float rate, float2 torch) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);

    float here = src[y * width + x];
    float around = src[y * width + max(x - 1, 0)] + src[y * width + min(x + 1, width - 1)] +
                   src[max(y - 1, 0) * width + x] + src[min(y + 1, height - 1) * width + x];

    float2 offset = (float2)(x, y) - torch;
    dst[y * width + x] = dot(offset, offset) < 12 * 12 ? 1 : here + rate * (around - 4 * here);
}
