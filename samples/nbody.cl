typedef struct {
    float3 position, velocity;
    float mass;
} Body;

#define SOFTENING 0.01f

// Each group passes all bodies through local memory, a tile at a time.
kernel void advance(global const Body *now, global Body *next, local float4 *tile, float dt) {
    Body body = now[get_global_id(0)];
    float3 pull = 0;
    for (size_t first = 0; first < get_global_size(0); first += get_local_size(0)) {
        Body other = now[first + get_local_id(0)];
        tile[get_local_id(0)] = (float4)(other.position, other.mass);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t i = 0; i < get_local_size(0); i++) {
            float3 offset = tile[i].xyz - body.position;
            float nearness = rsqrt(dot(offset, offset) + SOFTENING);
            pull += offset * (tile[i].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    body.velocity += pull * dt;
    body.position += body.velocity * dt;
    next[get_global_id(0)] = body;
}
