// Perturbation. If Z is the orbit of the view's centre C, the pixel at C + dc has the orbit Z + dz,
// where the next dz is (2 Z + dz) dz + dc. Nothing there adds a tiny number to a large one that it
// must outlast, so floats are enough.
#include <kiln/colormap.h>
#include <kiln/complex.h>

// While dz is far smaller than Z, its square does not matter, and any number of iterations
// collapse into one: dz becomes a dz + b dc. That holds while dz is smaller than `reach`.
typedef struct {
    float2 a, b;
    float reach;
    int length;
} Leap;

// Near enough to the magnitude, whose squares would underflow.
float size_of(float2 z) {
    return fabs(z.x) + fabs(z.y);
}

// The leap from n is as long as the greatest power of two in n, so a pixel gathers speed as it
// goes: 1, 2, 4, 8 ... `widest` is the size of the greatest dc in the view.
kernel void plan(global const float2 *orbit, global Leap *leaps, float widest) {
    int n = get_global_id(0), end = min(n + (n & -n), (int)get_global_size(0) - 1);
    Leap leap = {(float2)(1, 0), (float2)(0), n < end ? 1 : 0, end - n};
    for (int i = n; i < end && leap.reach > 0; i++) {
        float room = 2e-4f * size_of(orbit[i]) - size_of(leap.b) * widest;
        leap.reach = fmin(leap.reach, room / fmax(size_of(leap.a), FLT_MIN));
        leap.a = complex_mul(2 * orbit[i], leap.a);
        leap.b = complex_mul(2 * orbit[i], leap.b) + (float2)(1, 0);
    }
    leaps[n] = leap;
}

typedef struct {
    int count;    // Iterations until |z| passed 100, or at least the limit.
    float2 z;     // Where it was then.
    float2 slope; // How far it would have moved for a step of one pixel.
} Escape;

// One disc fits within the set's heart and one within its head. Nothing escapes from those.
bool is_surely_inside(float2 c) {
    return complex_norm(c + (float2)(0.25f, 0)) < 0.2499f ||
           complex_norm(c + (float2)(1, 0)) < 0.0624f;
}

Escape escape(global const float2 *orbit, global const Leap *leaps, int orbit_length, float2 dc,
              float pixel, int limit) {
    float2 z = 0, slope = 0;
    int count = is_surely_inside(orbit[1] + dc) ? limit : 0;
    while (count < limit && complex_norm(z) < 100 * 100) {
        // Rebasing: whenever z is nearer to 0 than to Z, the orbit's start is the better guide.
        float2 dz = z;
        int n = 0, last = min(orbit_length - 1, limit - count);
        do {
            if (size_of(dz) < leaps[n].reach) {
                Leap leap = leaps[n];
                slope = complex_mul(leap.a, slope) + leap.b * pixel;
                dz = complex_mul(leap.a, dz) + complex_mul(leap.b, dc);
                n += leap.length;
            } else {
                slope = complex_mul(2 * z, slope) + (float2)(pixel, 0);
                dz = complex_mul(2 * orbit[n] + dz, dz) + dc;
                n++;
            }
            z = orbit[n] + dz;
        } while (n < last && size_of(dz) <= size_of(z) && complex_norm(z) < 100 * 100);
        count += n;
    }
    return (Escape){count, z, slope};
}

constant uint PALETTE[] = {0x0b1a4a, 0x1767b0, 0x5fd0dd, 0xfff6dc,
                           0xffb028, 0xd9481f, 0x671450, 0x0b1a4a};

float3 shade(Escape end, float hue) {
    float norm = complex_norm(end.z), steepness = sqrt(complex_norm(end.slope));
    if (norm < 100 * 100 || !(steepness > 0 && steepness < 1e15f))
        return 0;
    // How far z overshot turns the count into a smooth number.
    float overshoot = native_log2(norm);
    float turns = 0.22f * sqrt(fmax(end.count + 4 - native_log2(overshoot), 0.0f)) - 0.4f + hue;
    float3 color = colormap_stops(PALETTE, 8, turns - floor(turns));

    // The slope also tells how many pixels away the set is, and in which direction.
    float2 away = complex_mul(end.z, complex_conj(end.slope)) / (sqrt(norm) * steepness);
    float pixels = 0.7f * sqrt(norm) * overshoot / steepness;
    float light = dot(away, (float2)(-0.6f, 0.8f));
    float nearness = 1 / (1 + 0.03f * pixels);
    return color * (0.9f + 0.45f * light * nearness) * sqrt(clamp(pixels, 0.1f, 1.0f));
}

kernel void draw(global float4 *picture, global const float2 *orbit, global const Leap *leaps,
                 int orbit_length, float pixel, int limit, int samples, float hue) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float3 sum = 0;
    for (int i = 0; i < samples; i++) {
        // Steps of the golden ratio spread any number of samples evenly over the pixel.
        float across = (i + 0.5f) / samples, down = 0.5f + 0.618f * i - (int)(0.5f + 0.618f * i);
        float2 dc = (float2)(x + across - 0.5f * width, 0.5f * height - y - down) * pixel;
        sum += shade(escape(orbit, leaps, orbit_length, dc, pixel, limit), hue);
    }
    picture[y * width + x] = (float4)(sum / samples, 1);
}
