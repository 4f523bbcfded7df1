// Each filter reads one buffer of colours and writes another of the same size.
#include <kiln/color.h>
#include <kiln/colormap.h>
#include <kiln/noise.h>
#include <kiln/random.h>

// This work-item's pixel, or one so far from it. Beyond the border, the nearest one will do.
int pixel(int across, int down) {
    int width = get_global_size(0), height = get_global_size(1);
    return clamp((int)get_global_id(1) + down, 0, height - 1) * width +
           clamp((int)get_global_id(0) + across, 0, width - 1);
}

// Close to exp(-x), and much cheaper on a CPU.
float bell(float x) {
    float root = max(1 - x / 8, 0.0f);
    root *= root, root *= root;
    return root * root;
}

// A blur in which a neighbour counts for less the further away it is, and also the more its
// colour differs. So noise melts away, and edges stay.
kernel void bilateral(global const float4 *in, global float4 *out, int radius, float likeness) {
    float4 here = in[pixel(0, 0)], sum = 0;
    float total = 0, by_place = 2 / (radius * radius + 0.01f),
          by_color = 0.5f / (likeness * likeness);
    for (int down = -radius; down <= radius; down++) {
        for (int across = -radius; across <= radius; across++) {
            float4 other = in[pixel(across, down)], unlike = other - here;
            float remoteness =
                by_place * (across * across + down * down) + by_color * dot(unlike, unlike);
            float weight = bell(remoteness);
            sum += weight * other;
            total += weight;
        }
    }
    out[pixel(0, 0)] = sum / total;
}

// How steeply each of red, green and blue changes, for a step of one pixel.
kernel void sobel(global const float4 *in, global float4 *out, float gain) {
    float4 across = 0, down = 0;
    for (int i = -1; i <= 1; i++) {
        float weight = i == 0 ? 0.25f : 0.125f;
        across += weight * (in[pixel(1, i)] - in[pixel(-1, i)]);
        down += weight * (in[pixel(i, 1)] - in[pixel(i, -1)]);
    }
    out[pixel(0, 0)] = (float4)(gain * sqrt(across * across + down * down).xyz, 1);
}

kernel void ink(global const float4 *colors, global const float4 *edges, global float4 *out) {
    int i = pixel(0, 0);
    float line = smoothstep(0.2f, 0.5f, length(edges[i].xyz));
    out[i] = mix(colors[i], (float4)(0.06f, 0.03f, 0.12f, 1), line);
}

// Five leaning strips, with a white line between each two.
kernel void compare(global const float4 *a, global const float4 *b, global const float4 *c,
                    global const float4 *d, global const float4 *e, global float4 *out,
                    float middle) {
    int i = pixel(0, 0);
    float width = get_global_size(0), lean = 0.15f * (get_global_id(1) - 0.5f * get_global_size(1));
    float strip = 2.5f + 5 * ((get_global_id(0) + lean) / width - middle);
    float4 color = strip < 1 ? a[i] : strip < 2 ? b[i] : strip < 3 ? c[i] : strip < 4 ? d[i] : e[i];
    float from_line = fabs(strip - clamp((int)(strip + 0.5f), 1, 4)) * width / 5;
    out[i] = mix((float4)(1), color, clamp(from_line - 0.5f, 0.0f, 1.0f));
}

// Averages the pixels of the photo that fall in each of ours. What is transparent becomes white.
kernel void shrink(read_only image2d_t photo, global float4 *out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int2 size = (int2)(get_global_size(0), get_global_size(1));
    int2 first = at * get_image_dim(photo) / size, end = (at + 1) * get_image_dim(photo) / size;
    float3 sum = 0;
    for (int y = first.y; y < end.y; y++) {
        for (int x = first.x; x < end.x; x++) {
            float4 color = read_imagef(photo, (int2)(x, y));
            sum += mix((float3)(1), color.xyz, color.w);
        }
    }
    out[pixel(0, 0)] = (float4)(sum / ((end.x - first.x) * (end.y - first.y)), 1);
}

constant uint SKY[] = {0x27306e, 0x7a4a94, 0xe8707e, 0xffb670, 0xffe2a0};
constant uint HILLS[] = {0xd9788a, 0x9c548c, 0x5a3c7e, 0x282a5c};

// For when there is no picture: hills over a lake at sunset, as a poor camera would see them.
kernel void landscape(global float4 *out) {
    float2 p = (float2)(get_global_id(0), get_global_id(1)) / get_global_size(1);
    bool is_lake = p.y > 0.7f;
    if (is_lake)
        p = (float2)(p.x + 0.12f * (p.y - 0.7f) * noise_simplex2(p * (float2)(5, 60)),
                     0.7f - 1.6f * (p.y - 0.7f));
    float3 color = colormap_stops(SKY, 5, p.y / 0.5f);
    if (distance(p, (float2)(0.9f, 0.31f)) < 0.12f)
        color = (float3)(1, 0.97f, 0.82f);
    float cloud = noise_fbm2(p * (float2)(1.6f, 11), 3) - 4 * fabs(p.y - 0.17f);
    color = mix(color, (float3)(1, 0.72f, 0.62f), 0.75f * smoothstep(0.1f, 0.14f, cloud));
    for (int i = 0; i < 4; i++) {
        float ridge = 0.44f + 0.075f * i - 0.13f * fabs(p.x - 0.9f) +
                      0.1f * noise_fbm2((float2)(1.7f * p.x, 7.3f * i), 5);
        if (p.y > ridge) // Mist gathers below each ridge.
            color = mix(color_from_hex(HILLS[i]), (float3)(1, 0.7f, 0.6f),
                        min(1.8f * (p.y - ridge), 0.5f));
    }
    color *= is_lake ? (float3)(0.86f, 0.78f, 0.86f) : (float3)(1);
    Random rng = random_stream(0, pixel(0, 0));
    out[pixel(0, 0)] = (float4)(clamp(color + 0.09f * random_normal3(&rng), 0.0f, 1.0f), 1);
}
