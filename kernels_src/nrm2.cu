#include "reduce.cuh"

// The 2-norm of x, with any grid. Unlike a library's it does not scale, so the squares must fit the type.
template <typename T>
__global__ void nrm2_partials(int n, const T* x, T* partials) {
    T sum = 0;
    for (long long i = thread_index(); i < n; i += thread_total()) sum += x[i] * x[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

// One block.
template <typename T>
__global__ void nrm2_finish(int count, const T* partials, T* result) {
    const T sum = array_sum(count, partials);
    if (threadIdx.x == 0) *result = sqrt(sum);
}
