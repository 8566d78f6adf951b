// What a PyTorch extension does with its types.
#include <ATen/AccumulateType.h>
#include <ATen/OpMathType.h>
#include <ATen/ceil_div.h>
#include <ATen/core/TensorAccessor.h>
#include <ATen/cuda/detail/KernelUtils.h>

#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/DeviceUtils.cuh>
#include <limits>

// Each row of y shows one operation, and whether its result was rounded back to scalar_t.
template <typename scalar_t>
__global__ void arithmetic(int n, const scalar_t* first, const scalar_t* second, double* y) {
    using Limits = std::numeric_limits<scalar_t>;
    CUDA_KERNEL_LOOP(i, n) {
        const scalar_t a = first[i], b = second[i];
        scalar_t kept = a;
        at::acc_type<scalar_t, true> sum = 0.1f;
        sum += a;
        kept *= b;
        kept -= scalar_t(0.3f);
        const double results[] = {a + b, a - b, a * b, a / b, a * b + a, -a, a * 0.1f, 0.1f / a, a + 0.1, a * 3, 7 - a,
                                  a / int64_t(i + 1), kept, sum, at::opmath_type<scalar_t>(a) * b, double(a < b),
                                  double(a == 0), exp(a), max(a, b), Limits::max(), Limits::lowest(), Limits::min(),
                                  Limits::epsilon(), Limits::denorm_min(), Limits::quiet_NaN(),
                                  double(Limits::digits + 100 * Limits::min_exponent + 1e5 * Limits::max_exponent)};
        for (int row = 0; row < sizeof results / sizeof(double); ++row) y[row * n + i] = results[row];
    }
}

// A warp sums each row of x in scalar_t.
template <typename scalar_t>
C10_LAUNCH_BOUNDS_1(32)
__global__ void row_sums(const at::PackedTensorAccessor32<scalar_t, 2, at::RestrictPtrTraits> x, scalar_t* y) {
    CUDA_KERNEL_ASSERT(blockIdx.x < x.size(0));
    scalar_t sum = 0;
    for (int step = 0; step < at::ceil_div(x.size(1), C10_WARP_SIZE); ++step)
        sum += __ldg(&x[blockIdx.x][step * C10_WARP_SIZE + threadIdx.x]);
    for (int distance = 16; distance > 0; distance /= 2) sum += WARP_SHFL_DOWN(sum, distance);
    if (threadIdx.x == 0) gpuAtomicAdd(y + blockIdx.x, sum);
}
