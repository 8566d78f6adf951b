#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

// How the tensor cores take a matrix of T.
template <typename T>
struct Factor {
    using Precision = T;
    static constexpr int depth = 16;
    __device__ static T rounded(T value) { return value; }
};

// They keep 11 of a float's 24 bits, and would cut the rest off if it were not rounded first.
template <>
struct Factor<float> {
    using Precision = wmma::precision::tf32;
    static constexpr int depth = 8;
    __device__ static float rounded(float value) { return wmma::__float_to_tf32(value); }
};

template <typename Fragment, typename T>
__device__ void load_factor(Fragment& fragment, const T* corner, int stride) {
    wmma::load_matrix_sync(fragment, corner, stride);
    for (T& value : fragment.x) value = Factor<T>::rounded(value);
}

// C = A * B for row-major n by n matrices, summed in Sum. A block is one warp, and makes 32 by 32 elements.
template <typename T, typename Sum>
__global__ void gemm_tensor_cores(int n, const T* A, const T* B, Sum* C) {
    using Precision = typename Factor<T>::Precision;
    constexpr int depth = Factor<T>::depth;
    const size_t row = blockIdx.y * 32;
    const size_t column = blockIdx.x * 32;

    wmma::fragment<wmma::accumulator, 16, 16, depth, Sum> sums[4];
    for (auto& sum : sums) wmma::fill_fragment(sum, Sum(0));
    for (size_t k = 0; k < n; k += depth) {
        wmma::fragment<wmma::matrix_a, 16, 16, depth, Precision, wmma::row_major> left[2];
        wmma::fragment<wmma::matrix_b, 16, 16, depth, Precision, wmma::row_major> right[2];
        for (int i = 0; i < 2; ++i) {
            load_factor(left[i], A + (row + 16 * i) * n + k, n);
            load_factor(right[i], B + k * n + column + 16 * i, n);
        }
        for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
    }
    for (int i = 0; i < 4; ++i)
        wmma::store_matrix_sync(C + (row + i / 2 * 16) * n + column + i % 2 * 16, sums[i], n,
                                wmma::mem_row_major);
}
