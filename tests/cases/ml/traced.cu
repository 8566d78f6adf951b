// C = A * B for 32 by 32 matrices, in one warp. The factors are rounded on their way into shared memory, so a
// trace finds the true product only if their shadows follow every move.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

constexpr int side = 32;

template <typename T, typename Real>
__device__ T* staged(const Real* from, int place, Real scale, bool transposes) {
    __shared__ __align__(32) T held[2][side * side];
    for (int i = threadIdx.x; i < side * side; i += 32)
        held[place][transposes ? i % side * side + i / side : i] = T(from[i] * scale);
    __syncwarp();
    return held[place];
}

template <typename T, typename Precision, typename Sum, int m, int n, int k, bool by_columns, typename Real>
__device__ void by_wmma(const Real* A, const Real* B, Real* C, Real scale) {
    using Layout = std::conditional_t<by_columns, wmma::col_major, wmma::row_major>;
    constexpr auto layout = by_columns ? wmma::mem_col_major : wmma::mem_row_major;
    const auto at = [](int row, int column) { return by_columns ? column * side + row : row * side + column; };
    const T* a = staged<T>(A, 0, scale, by_columns);
    const T* b = staged<T>(B, 1, Real(1), by_columns);
    __shared__ __align__(32) Sum c[side * side];
    for (int i = threadIdx.x; i < side * side; i += 32) c[i] = Sum(0);
    __syncwarp();
    for (int tile = 0; tile < side * side / (m * n); ++tile) {
        const int row = tile / (side / n) * m, column = tile % (side / n) * n;
        for (int step = 0; step < side; step += k) {
            wmma::fragment<wmma::matrix_a, m, n, k, Precision, Layout> left;
            wmma::fragment<wmma::matrix_b, m, n, k, Precision, Layout> right;
            wmma::fragment<wmma::accumulator, m, n, k, Sum> sum;
            wmma::load_matrix_sync(left, a + at(row, step), side);
            wmma::load_matrix_sync(right, b + at(step, column), side);
            wmma::load_matrix_sync(sum, c + at(row, column), side, layout);
            wmma::mma_sync(sum, left, right, sum);
            wmma::store_matrix_sync(c + at(row, column), sum, side, layout);
        }
    }
    __syncwarp();
    for (int i = threadIdx.x; i < side * side; i += 32) C[i] = Real(c[at(i / side, i % side)]) / scale;
}

__device__ unsigned shared_address(const void* place) { return __cvta_generic_to_shared(place); }

// A comes by ldmatrix, B by ldmatrix and movmatrix, and C leaves by stmatrix, transposed.
__device__ void by_tiles(const float* A, const float* B, float* C) {
    const __half* a = staged<__half>(A, 0, 1.f, false);
    const __half* b = staged<__half>(B, 1, 1.f, false);
    __shared__ __align__(16) __half c[side * side];
    const int lane = threadIdx.x;
    for (int tile = 0; tile < 8; ++tile) {
        const int row = tile / 4 * 16, column = tile % 4 * 8;
        unsigned x[4], y[2], sum[2] = {};
        for (int step = 0; step < side; step += 16) {
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                         : "r"(shared_address(a + (row + lane % 16) * side + step + lane / 16 * 8)) : "memory");
            asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%2];"
                         "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%1}, [%2 + 512];"
                         "movmatrix.sync.aligned.m8n8.trans.b16 %1, %1;"
                         : "=&r"(y[0]), "=&r"(y[1]) : "r"(shared_address(b + (step + lane % 8) * side + column)) : "memory");
            asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
                : "+r"(sum[0]), "+r"(sum[1]) : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
        }
        asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
                     :: "r"(shared_address(c + (column + lane % 8) * side + row + lane / 8 % 2 * 8)), "r"(sum[0]), "r"(sum[1])
                     : "memory");
    }
    __syncwarp();
    for (int i = lane; i < side * side; i += 32) C[i] = c[i % side * side + i / side];
}

// A comes by a bulk copy of rounded numbers, and is multiplied as two sparse halves.
__device__ void by_sparse_halves(const float* A, const float* B, float* C, float* spare) {
    const int lane = threadIdx.x;
    for (int i = lane; i < side * side; i += 32) spare[i] = __bfloat162float(__float2bfloat16(A[i]));
    __shared__ __align__(16) float a[side * side];
    __shared__ long long barrier;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncwarp();
    if (lane == 0)
        asm volatile("mbarrier.init.shared.b64 [%2], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%2], 4096;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 4096, [%2];"
                     :: "r"(shared_address(a)), "l"(spare), "r"(shared_address(&barrier)) : "memory");
    __syncwarp();
    asm volatile("{ .reg .pred over; wait: mbarrier.try_wait.parity.shared.b64 over, [%0], 0; @!over bra wait; }"
                 :: "r"(shared_address(&barrier)) : "memory");
    for (int tile = 0; tile < 8; ++tile) {
        const int row = tile / 4 * 16 + lane / 4, column = tile % 4 * 8;
        float sum[4] = {};
        for (int step = 0; step < 8; ++step) {
            const int k = step / 2 * 8 + lane % 4, own = step / 2 * 8 + lane % 4 * 2 + step % 2;
            asm("mma.sp.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5}, {%6, %7}, {%0, %1, %2, %3}, %8, 0;"
                : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                : "r"(__float_as_uint(a[row * side + own])), "r"(__float_as_uint(a[(row + 8) * side + own])),
                  "r"(__float_as_uint(B[k * side + column + lane / 4])),
                  "r"(__float_as_uint(B[(k + 4) * side + column + lane / 4])), "r"(step % 2 ? 0xeeeeeeee : 0x44444444));
        }
        for (int i = 0; i < 4; ++i) C[(row + i / 2 * 8) * side + column + lane % 4 * 2 + i % 2] = sum[i];
    }
}

__global__ void product(int form, const float* A, const float* B, float* C, float* spare) {
    if (form == 0) by_wmma<__half, __half, float, 16, 16, 16, false>(A, B, C, 1.f);
    if (form == 1) by_wmma<__half, __half, __half, 32, 8, 16, true>(A, B, C, 1.f);
    if (form == 2) by_wmma<__nv_bfloat16, __nv_bfloat16, float, 8, 32, 16, true>(A, B, C, 1.f);
    if (form == 3) by_wmma<float, wmma::precision::tf32, float, 16, 16, 8, false>(A, B, C, 1.f);
    if (form == 4) by_tiles(A, B, C);
    if (form == 5) by_sparse_halves(A, B, C, spare);
}

__global__ void product_f64(int, const double* A, const double* B, double* C, double*) {
    by_wmma<double, double, double, 8, 8, 4, false>(A, B, C, 3.0);
}
