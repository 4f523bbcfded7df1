// The video of the sample `neon`: three balls that bounce in a circle. It repeats after four
// seconds.
#define BALLS 3
#define RADIUS 0.42f

float3 centre_of(int ball, float time) {
    float turn = 2 * (time / 4 + (float)ball / BALLS);
    return (float3)(1.3f * cospi(turn), RADIUS + fabs(sinpi(time + ball / 3.0f)), sinpi(turn));
}

// The nearest ball that the ray hits before `*reach`, or -1.
int hit_ball(float3 from, float3 ray, float time, float *reach) {
    int found = -1;
    for (int ball = 0; ball < BALLS; ball++) {
        float3 to_centre = centre_of(ball, time) - from;
        float along = dot(to_centre, ray);
        float depth = RADIUS * RADIUS - dot(to_centre, to_centre) + along * along;
        if (depth > 0 && along - sqrt(depth) > 1e-3f && along - sqrt(depth) < *reach) {
            *reach = along - sqrt(depth);
            found = ball;
        }
    }
    return found;
}

float3 shade(float2 at, float time) {
    float3 eye = (float3)(0, 1.9f, 4.4f), sun = normalize((float3)(-1, 3, 1.5f));
    float3 ray = normalize((float3)(at.x, -at.y - 0.27f, -1.3f));
    float reach = ray.y < 0 ? -eye.y / ray.y : 1e3f, open = 1e3f;
    int ball = hit_ball(eye, ray, time, &reach);
    float3 p = eye + reach * ray, normal = (float3)(0, 1, 0);
    float3 color = (int)(floor(p.x) + floor(p.z)) & 1 ? 0.42f : 0.3f;
    if (ball >= 0) {
        normal = (p - centre_of(ball, time)) / RADIUS;
        color = 0.55f + 0.45f * cospi(2 * (ball / 3.0f + (float3)(0, 0.3f, 0.6f)));
    }
    float light = hit_ball(p, sun, time, &open) < 0 ? fmax(dot(normal, sun), 0) : 0;
    color = color * (0.3f + 0.8f * light) +
            (ball >= 0) * light * pown(fmax(dot(normal, normalize(sun - ray)), 0), 60);
    return mix((float3)(0.05f, 0.06f, 0.1f), color, exp(-0.012f * reach * reach));
}

kernel void balls(write_only image2d_t out, float2 size, float time) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float3 sum = 0;
    for (int i = 0; i < 9; i++)
        sum +=
            shade((convert_float2(pixel) + (float2)(i % 3, i / 3) / 3 - size / 2) / size.y, time);
    write_imagef(out, pixel, (float4)(sum / 9, 1));
}
