// Runs once for each pixel. (0, 0) is top left.
kernel void paint(global float4 *out, // One colour for each pixel.
                  float time,         // In seconds.
                  float2 mouse,       // In pixels.
                  float zoom, float warp) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0);
    float2 pixel = (float2)(x, y), p = zoom * pixel / width;

    // Each wave bends the plane for the next, finer one.
    float2 drift = (float2)(0.4f, 0.3f) * time;
    for (int i = 1; i <= 4; i++)
        p += warp / i * native_sin(1.7f * i * p.yx + drift + i);

    float shade = 0.5f + 0.5f * native_sin(1.5f * (p.x + p.y));
    float3 night = (float3)(0.04f, 0.05f, 0.16f);
    float3 violet = (float3)(0.5f, 0.1f, 0.55f);
    float3 ember = (float3)(1.0f, 0.42f, 0.16f);
    float3 color = mix(night, violet, shade);
    color = mix(color, ember, shade * shade * shade);

    float2 away = 6 * (pixel - mouse) / width;
    float falloff = 1 + away.x * away.x + away.y * away.y;
    float light = 0.8f + 0.9f / falloff;
    out[y * width + x] = (float4)(color * light, 1);
}
