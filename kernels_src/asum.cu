#include "reduce.cuh"

// The sum of |x|, with any grid. Each block leaves one partial sum; sum_partials finishes.
template <typename T>
__global__ void asum_partials(int n, const T* x, T* partials) {
    T sum = 0;
    for (long long i = thread_index(); i < n; i += thread_total()) sum += fabs(x[i]);
    sum = block_sum(sum);
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}
