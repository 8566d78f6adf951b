// Kernels that memory bandwidth bounds. They reach it by keeping many bytes in flight: every access is a
// 16-byte packet. Any size and alignment is right; what fills no aligned packet goes element by element.
#include "packet.cuh"
#include "reduce.cuh"

// y = x, a thread for each packet: the yardstick for the others.
template <typename T>
__global__ void copy(int n, const T* x, T* y) {
    const long long i = thread_index() * Packet<T>::size;
    if (i < n) store_packet(y + i, load_packet(x + i, n - i), n - i);
}

// y = alpha x + y, a thread for each packet.
template <typename T>
__global__ void axpy_tuned(int n, T alpha, const T* x, T* y) {
    const long long i = thread_index() * Packet<T>::size;
    if (i >= n) return;
    const Packet<T> xs = load_packet(x + i, n - i);
    Packet<T> ys = load_packet(y + i, n - i);
    for (int j = 0; j < ys.size; ++j) ys.at[j] += alpha * xs.at[j];
    store_packet(y + i, ys, n - i);
}

// The share of x . y that falls to one of `threads` threads.
template <typename T>
__device__ T dot_share(int n, const T* x, const T* y, long long thread, long long threads) {
    constexpr int size = Packet<T>::size;
    const int in_packets = is_aligned(x) && is_aligned(y) ? n - n % size : 0;
    T sum = 0;
#pragma unroll 1  // more registers would mean fewer threads
    for (long long i = thread * size; i < in_packets; i += threads * size) {
        const Packet<T> xs = load_packet(x + i);
        const Packet<T> ys = load_packet(y + i);
        for (int j = 0; j < size; ++j) sum += xs.at[j] * ys.at[j];
    }
    for (long long i = in_packets + thread; i < n; i += threads) sum += x[i] * y[i];
    return sum;
}

// x . y, with any grid. Each block leaves one partial sum; sum_partials finishes.
template <typename T>
__global__ void dot_tuned(int n, const T* x, const T* y, T* partials) {
    const T sum = block_sum(dot_share(n, x, y, thread_index(), thread_total()));
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

// y = A x for a row-major A with n columns, a block for each row.
template <typename T>
__global__ void gemv_tuned(int n, const T* a, const T* x, T* y) {
    const size_t row = blockIdx.x;
    const T sum = block_sum(dot_share(n, a + row * n, x, threadIdx.x, blockDim.x));
    if (threadIdx.x == 0) y[row] = sum;
}
