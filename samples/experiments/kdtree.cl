// The script defines DEPTH, the tree's greatest, and BATCH, the leaves that a ray gets in a round.
#include <kiln/bvh.h>
#include <kiln/random.h>

#define LEAF 3

// A branch splits `axis` at `place`, and its children are `first` (below) and `first + 1`.
// A leaf has `count` triangles, which are listed from `first` on.
typedef struct {
    float place;
    int axis, first, count;
} Node;

typedef struct {
    float3 origin, direction;
} Ray;

// The part of a ray that lies in a node.
typedef struct {
    int node;
    float from, to;
} Span;

// Takes spans off the stack until it reaches a leaf with triangles, nearest first. With none left,
// the node is -1.
Span next_leaf(global const Node *nodes, Ray ray, Span *stack, int *count) {
    float3 inverse = 1 / (fabs(ray.direction) > 1e-30f ? ray.direction : (float3)(1e-30f));
    while (*count > 0) {
        Span span = stack[--*count];
        Node node = nodes[span.node];
        for (; node.axis != LEAF; node = nodes[span.node]) {
            float3 planes = (node.place - ray.origin) * inverse;
            float at = node.axis == 0 ? planes.x : node.axis == 1 ? planes.y : planes.z;
            int falls = (node.axis == 0 ? inverse.x : node.axis == 1 ? inverse.y : inverse.z) < 0;
            int near = node.first + falls, far = node.first + !falls;
            if (at > span.from && at < span.to) { // It crosses the plane: the far side must wait.
                stack[(*count)++] = (Span){far, at, span.to};
                span.to = at;
            }
            span.node = at > span.from ? near : far;
        }
        if (node.count > 0)
            return span;
    }
    return (Span){-1, 0, 0};
}

float nearest_in(Node leaf, global const int *lists, global const float3 *corners, Ray ray,
                 float nearest) {
    for (int i = 0; i < leaf.count; i++) {
        global const float3 *c = corners + 3 * lists[leaf.first + i];
        float distance = ray_triangle(ray.origin, ray.direction, c[0], c[1], c[2]).x;
        nearest = distance < nearest ? distance : nearest;
    }
    return nearest;
}

// One big kernel: each ray walks and tests until it has its hit.
kernel void trace(global const Node *nodes, global const int *lists, global const float3 *corners,
                  float3 low, float3 high, global const Ray *rays, global float *distances) {
    Ray ray = rays[get_global_id(0)];
    float2 inside = ray_box(ray.origin, ray.direction, low, high);
    Span stack[DEPTH], span; // Indexed at run time, so it cannot live in registers.
    stack[0] = (Span){0, inside.x, inside.y};
    int count = inside.x < inside.y;
    float nearest = RAY_MISS;
    while ((span = next_leaf(nodes, ray, stack, &count)).node >= 0) {
        nearest = nearest_in(nodes[span.node], lists, corners, ray, nearest);
        if (nearest <= span.to) // A hit beyond this leaf might yet be beaten in the next.
            break;
    }
    distances[get_global_id(0)] = nearest;
}

// The same in two kernels, which take turns. A `Job` is a ray that is still under way.
typedef struct {
    int ray;
    float from, nearest;
} Job;

// Notes each job's next leaves. The stack ends with the launch, so a round starts from the root.
kernel void traverse(global const Node *nodes, float3 low, float3 high, global const Ray *rays,
                     global Job *jobs, int job_count, int is_first, global Span *leaves) {
    int i = get_global_id(0);
    if (i >= job_count)
        return;
    if (is_first)
        jobs[i] = (Job){i, 0, RAY_MISS};
    Ray ray = rays[jobs[i].ray];
    float2 inside = ray_box(ray.origin, ray.direction, low, high);
    Span stack[DEPTH], span = {0, fmax(inside.x, jobs[i].from), inside.y};
    stack[0] = span;
    int count = span.from < span.to;
    for (int k = 0; k < BATCH && span.node >= 0; k++)
        leaves[k * job_count + i] = span = next_leaf(nodes, ray, stack, &count);
}

// Tests those leaves, and packs the jobs that need another round into `next`.
kernel void intersect(global const Node *nodes, global const int *lists,
                      global const float3 *corners, global const Ray *rays, global const Job *jobs,
                      int job_count, global const Span *leaves, global Job *next,
                      global int *next_count, global float *distances) {
    int i = get_global_id(0);
    if (i >= job_count)
        return;
    Job job = jobs[i];
    Ray ray = rays[job.ray];
    for (int k = 0; k < BATCH; k++) {
        Span span = leaves[k * job_count + i];
        if (span.node >= 0)
            job.nearest = nearest_in(nodes[span.node], lists, corners, ray, job.nearest);
        if (span.node < 0 || job.nearest <= span.to) {
            distances[job.ray] = job.nearest;
            return;
        }
        job.from = span.to;
    }
    next[atomic_inc(next_count)] = job;
}

// Makes a camera's rays, whose neighbours run alike, or rays scattered like bounces.
// algo.bvh gives the answers.
kernel void make_rays(int side, int is_scattered, global const Bvh *bvh, global Ray *rays,
                      global float *distances) {
    int i = get_global_id(0);
    Random rng = random_stream(1, i);
    Ray ray = {(float3)(0, 0, 4),
               (float3)(2.0f * (i % side) / side - 1, 2.0f * (i / side) / side - 1, -4)};
    if (is_scattered)
        ray.origin = 2 * random_float3(&rng) - 1, ray.direction = random_on_sphere(&rng);
    rays[i] = ray;
    distances[i] = bvh_trace(bvh, ray.origin, ray.direction, 0, RAY_MISS).distance;
}
