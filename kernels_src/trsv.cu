#include "reduce.cuh"

// Solves L x = b in place, for the lower triangle L of a row-major n x n matrix. Each unknown needs all the
// earlier ones, so a single block takes the rows in turn.
template <typename T>
__global__ void trsv_lower(int n, const T* a, T* x) {
    for (int i = 0; i < n; ++i) {
        const T* row = a + static_cast<size_t>(i) * n;
        T sum = 0;
        for (int j = threadIdx.x; j < i; j += blockDim.x) sum += row[j] * x[j];
        sum = block_sum(sum);
        if (threadIdx.x == 0) x[i] = (x[i] - sum) / row[i];
        __syncthreads();
    }
}
