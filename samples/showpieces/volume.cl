#include <kiln/complex.h>

// The associated Laguerre polynomial, by its recurrence.
float laguerre(int degree, int alpha, float x) {
    float before = 0, now = 1;
    for (int k = 0; k < degree; k++) {
        float next = ((2 * k + 1 + alpha - x) * now - (k + alpha) * before) / (k + 1);
        before = now, now = next;
    }
    return now;
}

// The associated Legendre function of an angle, likewise.
float legendre(int l, int m, float cosine, float sine) {
    float before = 0, now = 1;
    for (int k = 1; k <= m; k++)
        now *= (2 * k - 1) * sine;
    for (int k = m; k < l; k++) {
        float next = ((2 * k + 1) * cosine * now - (k + m) * before) / (k + 1 - m);
        before = now, now = next;
    }
    return now;
}

// The square root of low! / high!
float root_of_factorials(int low, int high) {
    float product = 1;
    for (int k = low + 1; k <= high; k++)
        product *= k;
    return rsqrt(product);
}

// This work-item's cell, in a cube from -1 to 1.
float3 place(void) {
    float3 cell = (float3)(get_global_id(0), get_global_id(1), get_global_id(2));
    return (2 * cell + 1) / (float)get_global_size(0) - 1;
}

int cell_index(void) {
    int size = get_global_size(0);
    return (get_global_id(2) * size + get_global_id(1)) * size + get_global_id(0);
}

// Hydrogen's state (n, l, m) about the y axis, out to `reach` Bohr radii. It is scaled so that a
// cell's squared magnitude is the chance of finding the electron there.
kernel void orbital(global float2 *psi, int n, int l, int m, float reach) {
    float3 p = reach * place();
    float r = fmax(length(p), 1e-6f), rho = 2 * r / n, cell = 2 * reach / get_global_size(0);
    int turns = abs(m);
    float radial = root_of_factorials(n - l - 1, n + l) * exp(-rho / 2) * pown(rho, l) *
                   laguerre(n - l - 1, 2 * l + 1, rho);
    float polar =
        root_of_factorials(l - turns, l + turns) * legendre(l, turns, p.y / r, length(p.xz) / r);
    float scale = sqrt(pown(cell / n, 3) * (2 * l + 1) / (M_PI_F * n));
    psi[cell_index()] = complex_polar(scale * radial * polar, m * atan2(p.x, p.z));
}

// Each state's phase turns at a rate of its own, so their sum swells in one place, then in another.
kernel void superpose(global const float2 *a, global const float2 *b, global const float2 *c,
                      float2 phase_a, float2 phase_b, float2 phase_c, global float *chance) {
    int i = get_global_id(0);
    float2 psi =
        complex_mul(a[i], phase_a) + complex_mul(b[i], phase_b) + complex_mul(c[i], phase_c);
    chance[i] = complex_norm(psi) / 3;
}

// A colour and an opacity for each cell. The cloud is lit as if it had a surface, which faces where
// the chance falls: warmly from the nucleus, and coolly from above.
kernel void paint(global const float *chance, global float4 *cloud, float level) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = cell_index();
    int row = get_global_size(0), plane = row * row;
    float3 p = place();
    float3 normal = (float3)(chance[i - (x > 0)] - chance[i + (x + 1 < row)],
                             chance[i - row * (y > 0)] - chance[i + row * (y + 1 < row)],
                             chance[i - plane * (z > 0)] - chance[i + plane * (z + 1 < row)]);
    normal *= rsqrt(dot(normal, normal) + 1e-30f);
    float squared = dot(p, p) + 1e-6f;
    float inward = 0.5f - 0.5f * dot(normal, p) * rsqrt(squared);
    float upward = 0.5f + 0.5f * dot(normal, (float3)(-0.5f, 0.8f, -0.33f));
    // Weighted by the squared radius, or the dense inner lobes would be all there is to see.
    float thick = chance[i] * plane * row * squared / level;
    float solid = smoothstep(0.6f, 1.6f, thick), nucleus = 1 / (1 + 20000 * squared * squared);

    float warm = (0.06f + inward * inward * inward) / (0.14f + 2 * squared);
    warm = mix(0.1f / (0.01f + squared), warm, min(1.0f, 2 * thick)); // Thin haze glows all round.
    float cool = upward * upward * upward * upward * min(1.0f, 3 * squared) * solid;
    float3 light = warm * (float3)(1, 0.13f, 0.08f) + warm * warm * (float3)(0.1f, 0.2f, 0.05f) +
                   (0.08f + cool) * (float3)(0.02f, 0.12f, 0.9f) +
                   cool * cool * (float3)(0.05f, 0.8f, 0.4f);
    float haze = 0.02f * min(thick, 1.0f) + 0.0012f / (0.02f + 4 * squared * squared);
    cloud[i] = (float4)(sqrt(light), solid * solid + haze + nucleus);
}
