#include <cuda_bf16.h>

#include "reduce.cuh"

using bf16 = __nv_bfloat16;

// One query's attention to n keys and values of d numbers each, by one block. The softmax is in f32, and the
// weighted values, which come transposed, are summed in Sum.
template <typename Sum>
__global__ void attention_row(int n, int d, const bf16* query, const bf16* keys, const bf16* values,
                              float* weights, bf16* out) {
    float greatest = -INFINITY;
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
        float score = 0;
        for (int c = 0; c < d; ++c) score += float(query[c]) * float(keys[j * d + c]);
        weights[j] = score / sqrtf(d);
        greatest = fmaxf(greatest, weights[j]);
    }
    greatest = block_reduce(greatest, -INFINITY, [](float a, float b) { return fmaxf(a, b); });

    float total = 0;
    for (int j = threadIdx.x; j < n; j += blockDim.x) total += weights[j] = expf(weights[j] - greatest);
    total = block_sum(total);
    for (int j = threadIdx.x; j < n; j += blockDim.x) weights[j] /= total;
    __syncthreads();

    for (int c = threadIdx.x; c < d; c += blockDim.x) {
        Sum sum = 0;
        for (int j = 0; j < n; ++j) sum += Sum(weights[j]) * Sum(values[c * n + j]);
        out[c] = sum;
    }
}
