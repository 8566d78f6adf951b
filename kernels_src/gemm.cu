// C = A B for row-major A (m x k), B (k x n) and C (m x n) of any size. A thread computes one element;
// x runs along C's columns and y along its rows.

template <typename T>
__global__ void gemm_naive(int m, int n, int k, const T* a, const T* b, T* c) {
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
    const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || column >= n) return;
    T sum = 0;
    for (size_t i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}

// A block of Tile x Tile threads stages tiles of A and B in shared memory. The terms are added in the
// same order as above, so the results are the same.
template <typename T, int Tile>
__global__ void gemm_tiled(int m, int n, int k, const T* a, const T* b, T* c) {
    __shared__ T a_tile[Tile][Tile];
    __shared__ T b_tile[Tile][Tile];
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    const size_t row = blockIdx.y * Tile + y;
    const size_t column = blockIdx.x * Tile + x;

    T sum = 0;
    for (size_t first = 0; first < k; first += Tile) {
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
        b_tile[y][x] = first + y < k && column < n ? b[(first + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < Tile; ++i) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
