// A video, redrawn in neon:  kiln live neon.cl
// Each @use adds a pass. Open the inspector to see the graph, and rewire it with the mouse. Drop
// your own video on the window, or save the result: kiln run neon.cl --out neon.mp4

// @use lib/edges.cl src=balls.mp4 dst=lines gain=5

kernel void dye(read_only image2d_t lines,
                write_only image2d_t dyed, // @size lines
                float time, float2 size,
                float floor_level, // @param 0.35 0..1 -- fainter edges stay dim
                float speed)       // @param 0.25 0..2
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float edge = length(read_imagef(lines, pixel).xyz);
    float3 rainbow =
        0.5f + 0.5f * cospi(2 * (pixel.x / size.x + speed * time + (float3)(0, 0.33f, 0.67f)));
    write_imagef(
        dyed, pixel,
        (float4)(rainbow * edge * (0.3f + smoothstep(floor_level, 2 * floor_level + 0.01f, edge)),
                 1));
}

// @use lib/feedback.cl src=dyed dst=trails decay=0.8 zoom=1.004
// @use lib/bloom.cl src=trails dst=out threshold=0.3 strength=1.5 radius=8
