// What the reductions share. Blocks are one-dimensional, with a multiple of 32 threads.
#pragma once

constexpr int warp_size = 32;

__device__ inline long long thread_index() {
    return static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
}
__device__ inline long long thread_total() { return static_cast<long long>(gridDim.x) * blockDim.x; }

// Combines the values of a warp as a tree. Every lane gets the result.
template <typename T, typename Combine>
__device__ T warp_reduce(T value, Combine combine) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
    return value;
}

// The same for a block: first within each warp, then across the warps' results.
template <typename T, typename Combine>
__device__ T block_reduce(T value, T neutral, Combine combine) {
    __shared__ T of_warp[warp_size];
    const unsigned lane = threadIdx.x % warp_size;
    value = warp_reduce(value, combine);
    if (lane == 0) of_warp[threadIdx.x / warp_size] = value;
    __syncthreads();
    value = lane < blockDim.x / warp_size ? of_warp[lane] : neutral;
    __syncthreads();  // the next call writes of_warp again
    return warp_reduce(value, combine);
}

template <typename T>
__device__ T warp_sum(T value) {
    return warp_reduce(value, [](T a, T b) { return a + b; });
}

template <typename T>
__device__ T block_sum(T value) {
    return block_reduce(value, T(0), [](T a, T b) { return a + b; });
}

// The sum of an array, by one block.
template <typename T>
__device__ T array_sum(int count, const T* values) {
    T sum = 0;
    for (int i = threadIdx.x; i < count; i += blockDim.x) sum += values[i];
    return block_sum(sum);
}

// A reduction's second launch, of one block: adds up what the first launch's blocks left.
template <typename T>
__global__ void sum_partials(int count, const T* partials, T* result) {
    const T sum = array_sum(count, partials);
    if (threadIdx.x == 0) *result = sum;
}
