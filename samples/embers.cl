// Heat carried upwards by a swirling wind. Positions are in picture heights, with y downwards.

// Close to sin(2 pi x), and much cheaper on a CPU.
float wave(float x) {
    float t = x + 4096.5f;
    t = 2 * (t - (int)t) - 1;
    return 4 * t * (1 - fabs(t));
}

// Waves that move at right angles to their direction stir the air without squeezing it.
float2 eddy(float2 p, float2 direction, float frequency, float phase) {
    float along = (p.x * direction.x + p.y * direction.y) * frequency;
    return (float2)(direction.y, -direction.x) * wave(along + phase);
}

float2 wind(float2 p, float time) {
    p.y += 0.25f * time;
    float2 large = eddy(p, (float2)(0.6f, 0.8f), 1.1f, 0.11f * time) +
                   eddy(p, (float2)(-0.8f, 0.6f), 1.7f, -0.17f * time);
    p += 0.06f * large;
    float2 small = eddy(p, (float2)(0.28f, 0.96f), 4.3f, 0.53f * time) +
                   eddy(p, (float2)(-0.96f, 0.28f), 5.9f, 0.41f * time);
    p += 0.025f * small;
    float2 fine = eddy(p, (float2)(0.8f, 0.6f), 13.0f, 0.9f * time) +
                  eddy(p, (float2)(-0.6f, 0.8f), 17.0f, 1.3f * time);
    return 0.2f * large + 0.16f * small + 0.09f * fine;
}

float between(float a, float b, float t) {
    return a + (b - a) * t;
}

float limit(float x, float most) {
    return x > 0 ? (x < most ? x : most) : 0;
}

// The field between its pixels.
float sample(global const float *field, float2 at, int width, int height) {
    float x = limit(at.x, width - 1.001f), y = limit(at.y, height - 1.001f);
    global const float *corner = field + (int)y * width + (int)x;
    float across = x - (int)x, down = y - (int)y;
    return between(between(corner[0], corner[1], across),
                   between(corner[width], corner[width + 1], across), down);
}

kernel void burn(global const float *before, global float *after, float time, float dt, float rise,
                 float swirl, float cooling, float2 torch) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float2 pixel = (float2)(x, y), p = pixel / height;

    // Each pixel takes the heat of the place that its air came from. Hot air rises faster.
    float2 velocity = swirl * wind(p, time) - (float2)(0, rise * (0.7f + before[y * width + x]));
    float heat = sample(before, pixel - velocity * dt * height, width, height);
    heat *= 1 - cooling * dt * (1.6f - heat);

    // Glowing coals along the bottom, and a torch while the mouse button is down.
    float coals = wave(2.3f * p.x + 0.21f * time) * wave(7.7f * p.x - 0.7f * time) +
                  0.2f * wave(29 * p.x + 2.3f * time);
    float nearness = p.y > 0.94f ? (p.y - 0.94f) / 0.06f : 0;
    heat = between(heat, 0.7f + 0.45f * coals, nearness * nearness);
    float2 offset = (pixel - torch) / height;
    if (offset.x * offset.x + offset.y * offset.y < 0.0009f)
        heat = 1;

    after[y * width + x] = heat;
}
