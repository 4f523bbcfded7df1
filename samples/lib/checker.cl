// Makes a chequerboard.
#include <kiln/pixel.h>

kernel void checker(write_only image2d_t dst,
                    float rows,   // @param 8 1..100 log
                    float3 light, // @color #e8e8e8
                    float3 dark)  // @color #202020
{
    int2 square = convert_int2_rtn(pixel_position() * rows);
    write_imagef(dst, pixel_id(), (float4)((square.x ^ square.y) & 1 ? light : dark, 1));
}
