// Rings that spread from the mouse:  kiln live rings.cl
// No script is needed: Kiln supplies the picture, the time and the mouse, and a control for each
// annotated parameter. Try adding one.
kernel void rings(write_only image2d_t out, float time, float2 mouse,
                  float count, // @param 12 1..100 log
                  float3 tint) // @color #ff8800
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float radius = length(convert_float2(pixel) - mouse) / get_global_size(1);

    float wave = 0.5f + 0.5f * cospi(2 * (radius * count - time));
    float glow = wave * wave * exp(-2.5f * radius);
    float3 night = (float3)(0.03f, 0.04f, 0.08f);
    write_imagef(out, pixel, (float4)(night + 1.6f * glow * tint + 0.4f * glow * glow, 1));
}
