// A model that twists and wobbles:  kiln live jelly.cl
// The kernel has a work-item for each vertex of the file. Drop your own OBJ, PLY, STL or glTF on
// the window.
#include <kiln/colormap.h>
#include <kiln/noise.h>

kernel void wobble(global const float4 *model, // @file knot.ply
                   global float4 *positions, global float4 *colors, float time,
                   float twist,  // @param 0.6 0..3
                   float wobble, // @param 0.05 0..0.5
                   float scale)  // @param 1 0.01..100 log -- of the waves
{
    int i = get_global_id(0);
    float3 p = model[i].xyz;

    float angle = twist * sin(time) * p.y * scale;
    p.xz = cos(angle) * p.xz + sin(angle) * (float2)(-p.z, p.x);

    float3 flow = noise_curl3(scale * model[i].xyz + 0.3f * time);
    positions[i] = (float4)(p + wobble * flow / (3 * scale), 1);
    colors[i] = (float4)(colormap_plasma(0.1f + 0.13f * length(flow)), 1);
}
