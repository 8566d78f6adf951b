// Matrix instructions among the arithmetic that ptxas may fuse across them. A block is one warp.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

using namespace nvcuda;

#define PRODUCT(form, d, a, b)                                                                           \
    asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                 \
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y))

template <typename Word, typename T>
__device__ Word word(const T* matrix, int step) {
    return reinterpret_cast<const Word*>(matrix)[32 * step + threadIdx.x];
}

// The sums are rescaled between products, as in attention.
__global__ void fp8_rescaled(const __nv_fp8_e4m3* a, const __nv_fp8_e5m2* b, const float* x, float* y,
                             __nv_fp8_e4m3* narrow) {
    float sums[4] = {};
    for (int step = 0; step < 4; ++step) {
        const uint4 left = word<uint4>(a, step);
        const uint2 right = word<uint2>(b, step);
        for (float& sum : sums) sum *= word<float>(x, step);
        PRODUCT("m16n8k32.row.col.f32.e4m3.e5m2.f32", sums, left, right);
    }
    for (int i = 0; i < 4; ++i) {
        y[4 * threadIdx.x + i] = sums[i] * x[i] + x[4];
        narrow[4 * threadIdx.x + i] = __nv_fp8_e4m3(100 * sums[i]);
    }
}

// Subnormal sums go in, under -ftz too.
__global__ void fp8_tiny(const __nv_fp8_e4m3* a, const float* x, float* y) {
    float sums[4];
    for (int i = 0; i < 4; ++i) sums[i] = __uint_as_float(__float_as_uint(word<float>(x, i)) & 0x807fffff);
    const uint4 left = threadIdx.x < 16 ? uint4{} : word<uint4>(a, 0);
    const uint2 right = word<uint2>(a, 2);
    PRODUCT("m16n8k32.row.col.f32.e4m3.e4m3.f32", sums, left, right);
    for (int i = 0; i < 4; ++i) y[4 * threadIdx.x + i] = sums[i];
}

__global__ void fp8_in_half(const __nv_fp8_e4m3* a, const __half2* x, __half2* y) {
    __half2 sums[2] = {word<__half2>(x, 0), word<__half2>(x, 1)};
    for (int step = 0; step < 4; ++step) {
        const uint4 left = word<uint4>(a, step);
        const uint2 right = word<uint2>(a, 7 - step);
        for (__half2& sum : sums) sum *= word<__half2>(x, 2 + step);
        asm("mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
            : "+r"(reinterpret_cast<unsigned&>(sums[0])), "+r"(reinterpret_cast<unsigned&>(sums[1]))
            : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
    }
    for (int i = 0; i < 2; ++i) y[2 * threadIdx.x + i] = sums[i];
}

// Hopper has no such instruction, and calls a routine between the multiplication and the addition.
__global__ void quads(const __half* a, const float* x, float* y) {
    float s[8], product;
    for (int i = 0; i < 8; ++i) s[i] = word<float>(x, i) * x[i];
    const uint2 left = word<uint2>(a, 0), right = word<uint2>(a, 1);
    asm volatile("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(word<float>(x, 8)), "f"(word<float>(x, 9)));
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, "
                 "{%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
                 : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3]), "+f"(s[4]), "+f"(s[5]), "+f"(s[6]), "+f"(s[7])
                 : "r"(left.x), "r"(left.y), "r"(right.x), "r"(right.y));
    s[0] += product;
    for (int i = 0; i < 8; ++i) y[8 * threadIdx.x + i] = s[i];
}

// One product's sums become the next one's factors, and leave through stmatrix.
__global__ void two_products(const __nv_bfloat16* a, const float* x, __nv_bfloat16* y, float* z) {
    __shared__ __align__(16) __nv_bfloat16 tile[128];
    float scores[4] = {}, sums[4] = {}, product;
    const uint4 query = word<uint4>(a, 0);
    uint2 keys = word<uint2>(a, 2);
    asm volatile("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(word<float>(x, 0)), "f"(word<float>(x, 1)));
    PRODUCT("m16n8k16.row.col.f32.bf16.bf16.f32", scores, query, keys);
    z[threadIdx.x] = scores[0] + product;
    const auto packed = [](float low, float high) {
        const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
        return reinterpret_cast<const unsigned&>(pair);
    };
    const uint4 weights{packed(expf(scores[0]), expf(scores[1])), packed(expf(scores[2]), expf(scores[3])), 0, 0};
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(keys.x));
    PRODUCT("m16n8k16.row.col.f32.bf16.bf16.f32", sums, weights, keys);
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
                 :: "r"(unsigned(__cvta_generic_to_shared(tile + threadIdx.x % 16 * 8))),
                 "r"(packed(sums[0] / x[0], sums[1] / x[1])), "r"(packed(sums[2], sums[3])) : "memory");
    __syncwarp();
    for (int i = threadIdx.x; i < 128; i += 32) y[i] = tile[i];
}

// The output shows which lane holds which element.
template <typename T, typename Precision, typename Sum, int m, int n, int k>
__global__ void placed(const T* a, const Sum* c, Sum* y) {
    wmma::fragment<wmma::matrix_a, m, n, k, Precision, wmma::col_major> left;
    wmma::fragment<wmma::matrix_b, m, n, k, Precision, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, m, n, k, Sum> sum, start;
    wmma::load_matrix_sync(left, a, 32);
    wmma::load_matrix_sync(right, a + 512, 32);
    wmma::load_matrix_sync(start, c, 32, wmma::mem_col_major);
    for (int i = 0; i < left.num_elements; i += 3) left.x[i] = a[threadIdx.x + i];
    for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = start.x[i] * c[threadIdx.x];
    wmma::mma_sync(sum, left, right, sum);
    for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = sum.x[i] * c[i] + start.x[i] * c[threadIdx.x + 1];
    wmma::store_matrix_sync(y, sum, n, wmma::mem_row_major);
}
