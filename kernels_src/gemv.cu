#include "reduce.cuh"

// y = A x for a row-major A (m x n). A warp computes one row, so its reads are contiguous.
template <typename T>
__global__ void gemv(int m, int n, const T* a, const T* x, T* y) {
    const long long row = thread_index() / warp_size;
    const int lane = threadIdx.x % warp_size;
    if (row >= m) return;
    T sum = 0;
    for (int j = lane; j < n; j += warp_size) sum += a[row * n + j] * x[j];
    sum = warp_sum(sum);
    if (lane == 0) y[row] = sum;
}
