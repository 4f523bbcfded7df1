// The kernels of tests/support/counted.cl as CUDA, for Nsight Compute: lines_peer ITEMS
#include <cstdlib>
#include <initializer_list>

#undef __global__
#define kernel extern "C" __attribute__((__global__))
#define global
#define local __shared__
#define barrier(flags) __syncthreads()
#define get_local_id(axis) threadIdx.x
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#include "../support/counted.cl"

int main(int, char **arguments) {
    int items = atoi(arguments[1]);
    float *in, *out;
    cudaMalloc(&in, 9 * sizeof(float) * items);
    cudaMalloc(&out, sizeof(float) * items);
    cudaMemset(in, 0, 9 * sizeof(float) * items);
    for (auto run : {in_order, shifted, every_other, far_apart, broadcast, vectors, two_ways, column,
                     padded_column, shared_words, one_in_four, triangle})
        run<<<items / 256, 256>>>(in, out, 16);
    return cudaDeviceSynchronize();
}
