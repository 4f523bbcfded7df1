// Shows a picture's brightness as lit terrain. Drag to turn it.
#include <kiln/color.h>
#include <kiln/pixel.h>

#define STEPS 96

float height_at(read_only image2d_t picture, float2 place) {
    return clamp(color_luminance(pixel_sample(picture, 0.5f + 0.5f * place).xyz), 0.0f, 1.0f);
}

kernel void heightfield(read_only image2d_t src, write_only image2d_t dst, float3 camera_position,
                        float3 camera_right, float3 camera_up, float3 camera_forward,
                        float camera_focal,
                        float relief) // @param 0.4 0.01..1
{
    float2 at = 2 * pixel_position();
    float3 ray = normalize(at.x * camera_right - at.y * camera_up + camera_focal * camera_forward);
    // Only the part of the ray that is inside the terrain's box is searched.
    float3 to_low = ((float3)(-1, 0, -1) - camera_position) / ray,
           to_high = ((float3)(1, relief, 1) - camera_position) / ray;
    float3 entry = fmin(to_low, to_high), exit = fmax(to_low, to_high),
           color = (float3)(0.06f, 0.07f, 0.09f);
    float near = fmax(fmax(entry.x, entry.y), fmax(entry.z, 0)),
          far = fmin(fmin(exit.x, exit.y), exit.z);
    for (int i = 1; near < far && i <= STEPS; i++) {
        float3 p = camera_position + ray * mix(near, far, (float)i / STEPS);
        float ground = relief * height_at(src, p.xz);
        if (p.y <= ground + 1e-4f) {
            float2 beside = relief * (float2)(height_at(src, p.xz + (float2)(0.01f, 0)),
                                              height_at(src, p.xz + (float2)(0, 0.01f)));
            float3 normal = normalize((float3)(ground - beside.x, 0.01f, ground - beside.y));
            color = pixel_sample(src, 0.5f + 0.5f * p.xz).xyz *
                    (0.3f + 0.9f * fmax(dot(normal, (float3)(0.48f, 0.8f, 0.36f)), 0));
            break;
        }
    }
    write_imagef(dst, pixel_id(), (float4)(color, 1));
}
