// Each function reverses every tile of 128 numbers, in a block of 128 threads.
#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int tile = 128, tiles = 8;

// Aligned copies are bulk copies on Hopper, and the others are cp.async.
template <int alignment>
__device__ void copied(const float* x, float* y) {
    __shared__ __align__(16) float held[tile];
    __shared__ Barrier barrier;
    if (threadIdx.x == 0) init(&barrier, tile);
    __syncthreads();
    for (int at = 0; at < tiles * tile; at += tile) {
        cuda::memcpy_async(cg::this_thread_block(), held, x + at, cuda::aligned_size_t<alignment>(sizeof held), barrier);
        barrier.arrive_and_wait();
        y[at + threadIdx.x] = held[tile - 1 - threadIdx.x];
        barrier.wait(barrier.arrive());
    }
}

// Half of each warp produces, and the other half consumes.
__device__ void pipelined(const float* x, float* y) {
    __shared__ float held[2][tile];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const bool produces = threadIdx.x % 2 == 0;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state,
                                        produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
    const int first = threadIdx.x / 2 * 2;
    for (int step = 0; step < tiles; ++step) {
        if (produces) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&held[step % 2][first], x + step * tile + first, 2 * sizeof(float), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            for (int i = first; i < first + 2; ++i) y[step * tile + i] = held[step % 2][tile - 1 - i];
            pipeline.consumer_release();
        }
    }
}

// The upper warps leave at once.
__device__ void dropped(const float* x, float* y) {
    __shared__ float held[tile];
    __shared__ __mbarrier_t barrier;
    if (threadIdx.x == 0) __mbarrier_init(&barrier, tile);
    __syncthreads();
    if (threadIdx.x >= 64) return void(__mbarrier_arrive_and_drop(&barrier));
    const auto meet = [&] {
        const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
        while (!__mbarrier_test_wait(&barrier, token)) {}
    };
    for (int at = 0; at < tiles * tile; at += tile) {
        for (int i = threadIdx.x; i < tile; i += 64) held[i] = x[at + i];
        meet();
        for (int i = threadIdx.x; i < tile; i += 64) y[at + i] = held[tile - 1 - i];
        meet();
    }
}

// Bulk copies both ways, in PTX.
__device__ void in_and_out(const float* x, float* y) {
    __shared__ __align__(16) float held[2][tile];
    __shared__ long long barrier;
    const auto at = [](const void* place) { return unsigned(__cvta_generic_to_shared(place)); };
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(at(&barrier)) : "memory");
    __syncthreads();
    for (int step = 0; step < tiles; ++step) {
        if (threadIdx.x == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%2], 512;"
                         "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, [%2];"
                         ::"r"(at(held[0])), "l"(x + step * tile), "r"(at(&barrier)) : "memory");
        asm volatile("{ .reg .pred over; wait: mbarrier.try_wait.parity.shared.b64 over, [%0], %1; @!over bra wait; }"
                     ::"r"(at(&barrier)), "r"(step % 2) : "memory");
        held[1][threadIdx.x] = held[0][tile - 1 - threadIdx.x];
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        if (threadIdx.x == 0)
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;"
                         "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                         ::"l"(y + step * tile), "r"(at(held[1])) : "memory");
    }
}

// Cache policies change nothing.
__device__ void hinted(const float* x, float* y) {
    __shared__ float held[tile];
    unsigned long long policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    for (int at = 0; at < tiles * tile; at += tile) {
        asm volatile("cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 4, %2; cp.async.wait_all;"
                     ::"r"(unsigned(__cvta_generic_to_shared(held + threadIdx.x))), "l"(x + at + threadIdx.x), "l"(policy) : "memory");
        __syncthreads();
        asm volatile("st.global.L2::cache_hint.f32 [%0], %1, %2;"
                     ::"l"(y + at + threadIdx.x), "f"(held[tile - 1 - threadIdx.x]), "l"(policy) : "memory");
        __syncthreads();
    }
}

__global__ void reverse(int way, const float* x, float* y) {
    if (way == 0) copied<16>(x, y);
    if (way == 1) copied<4>(x, y);
    if (way == 2) pipelined(x, y);
    if (way == 3) dropped(x, y);
    if (way == 4) in_and_out(x, y);
    if (way == 5) hinted(x, y);
}
