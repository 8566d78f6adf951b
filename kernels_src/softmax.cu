#include "reduce.cuh"

// The softmax of each row of n numbers, a block for each row. Taking off the row's greatest number keeps
// expf from overflowing.
__global__ void softmax(int n, const float* x, float* y) {
    x += static_cast<size_t>(blockIdx.x) * n;
    y += static_cast<size_t>(blockIdx.x) * n;

    float greatest = x[0];
    for (int i = threadIdx.x; i < n; i += blockDim.x) greatest = fmaxf(greatest, x[i]);
    greatest = block_reduce(greatest, x[0], [](float a, float b) { return fmaxf(a, b); });

    float sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += expf(x[i] - greatest);
    sum = block_sum(sum);

    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = expf(x[i] - greatest) / sum;
}
