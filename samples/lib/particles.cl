// Makes particles that drift in a swirling wind, and leave traces.
#include <kiln/noise.h>
#include <kiln/pixel.h>
#include <kiln/random.h>

// A particle is its uv, and the seconds that it has left.
// @size particles
kernel void drift(global float4 *particles, // @size 20000
                  global uint *traces,      // @size dst
                  read_only image2d_t dst, float time, float dt, int frame,
                  float speed, // @param 0.08 0..0.5
                  float scale) // @param 3 0.5..20 log
{
    int i = get_global_id(0);
    int2 size = get_image_dim(dst);
    float4 p = particles[i];
    if (p.z <= 0) {
        Random random = random_stream(frame, i);
        p.xyz = random_float3(&random) * (float3)(1, 1, 5);
    }
    p.xy += speed * dt * noise_curl2(scale * p.xy + 0.1f * time);
    p.z = all(p.xy >= 0 && p.xy < 1) ? p.z - dt : 0;
    int2 pixel = min(convert_int2(p.xy * convert_float2(size)), size - 1);
    if (p.z > 0)
        atomic_add(&traces[pixel.y * size.x + pixel.x], 256);
    particles[i] = p;
}

// @size dst
kernel void paint_traces(global uint *traces, write_only image2d_t dst, int width,
                         float3 color, // @color #ff9a3c
                         float decay)  // @param 0.9 0..0.99
{
    global uint *trace = &traces[pixel_id().y * width + pixel_id().x];
    write_imagef(dst, pixel_id(), (float4)(1 - exp(-color * (*trace / 256.0f)), 1));
    *trace *= decay;
}
