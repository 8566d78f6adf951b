#include "reduce.cuh"

// x . y, with any grid. Each block leaves one partial sum; sum_partials finishes.
template <typename T>
__global__ void dot_partials(int n, const T* x, const T* y, T* partials) {
    T sum = 0;
    for (long long i = thread_index(); i < n; i += thread_total()) sum += x[i] * y[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}
