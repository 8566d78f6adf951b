#include "harness.hpp"

namespace flagsweep::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::StartsWith;

const Module& matrix_kernels() {
    return compiled(R"(#define t threadIdx.x
#define AT(p) "r"((unsigned)__cvta_generic_to_shared(p))
#define LOAD(to, p) asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(to) : AT(p) : "memory")
#define TILE __shared__ __align__(16) int tile[64]
#define BARRIER __shared__ long long barrier
#define INIT(n) asm volatile("mbarrier.init.shared.b64 [%0], " #n ";" :: AT(&barrier) : "memory")
#define ARRIVE asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: AT(&barrier) : "memory")
#define WAIT asm volatile("{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra L; }" :: AT(&barrier) : "memory")
KERNEL overrun(int* out) { TILE; LOAD(out[t], tile + 4 * t + 36); }
KERNEL askew(int* out) { TILE; LOAD(out[t], tile + 2 * t); }
KERNEL half_a_warp(int* out) { TILE; if (t < 16) LOAD(out[t], tile); }
KERNEL short_matrix(int* out) { asm volatile("wmma.store.d.sync.aligned.row.m8n8k32.s32 [%0], {%1, %1}, 8;" :: "l"(out), "r"(t)); }
KERNEL unsynchronised(int* out) { TILE; tile[t] = t; LOAD(out[t], tile + (t / 32 ^ 1) * 32 + t % 8 * 4); }
KERNEL synchronised(int* out) { TILE; tile[t] = t; __syncthreads(); LOAD(out[t], tile + (t / 32 ^ 1) * 32 + t % 8 * 4); }
KERNEL never_initialised(int* out) { BARRIER; ARRIVE; }
KERNEL too_few(int* out) { BARRIER; if (t == 0) INIT(33); __syncthreads(); ARRIVE; WAIT; }
KERNEL awaited(int* out) { TILE; BARRIER; if (t == 0) INIT(64); __syncthreads(); tile[t] = t; ARRIVE; WAIT; out[t] = tile[63 - t]; }
KERNEL not_awaited(int* out) { TILE; BARRIER; if (t == 0) INIT(64); __syncthreads(); tile[t] = t; ARRIVE; out[t] = tile[63 - t]; }
KERNEL reset_lock(int* out) { if (blockIdx.x == 0) { __threadfence(); atomicAdd(out, 1); } else { while (*(volatile int*)out == 0) {} *out = 0; } }
KERNEL reset_early(int* out) { if (blockIdx.x == 0) { __threadfence(); atomicAdd(out, 1); } else *out = 7; }
KERNEL spliced(int* out) { asm volatile("{ .reg .f32 d<4>; mma.sp.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {d0, d1, d2, d3}, {%0, %0}, {%0, %0}, {d0, d1, d2, d3}, %0, 0; }" :: "r"(t)); }
)");
}

TEST(Matrices, BadAccessesAreFaults) {
    const auto failure = [](const char* entry) { return failure_with_ints(matrix_kernels(), entry, 1, 32); };
    EXPECT_THAT(failure("overrun"),
                MatchesRegex("crash: out of bounds: read of 16 bytes at byte 256 .*k.cu:9"));
    EXPECT_THAT(failure("askew"), StartsWith("crash: misaligned: read of 16 bytes at byte 8"));
    EXPECT_THAT(failure("half_a_warp"), HasSubstr("needs all 32 lanes of the warp, but only 16 execute it"));
    EXPECT_THAT(failure("spliced"), HasSubstr("must be 0x4 or 0xe"));
    EXPECT_THAT(failure("short_matrix"),
                StartsWith("crash: out of bounds: write of 8 bytes at byte 128 of 'out'"));
}

TEST(Matrices, TheRaceSearchSeesTheirAccesses) {
    EXPECT_THAT(hazards_with_ints(matrix_kernels(), "unsynchronised", 1, 64), Contains(StartsWith("race: ")));
    EXPECT_THAT(hazards_with_ints(matrix_kernels(), "synchronised", 1, 64), IsEmpty());
    EXPECT_EQ(run_with_ints(matrix_kernels(), "synchronised", 1, 64),
              tabulate(64, [](int t) { return t ^ 32; }));
}

TEST(Matrices, TheLockOfASplitProductMayBeResetByItsLastHolder) {
    EXPECT_THAT(hazards_with_ints(matrix_kernels(), "reset_lock", 2, 1), IsEmpty());
    EXPECT_THAT(hazards_with_ints(matrix_kernels(), "reset_early", 2, 1),
                Contains(StartsWith("race_between_blocks: ")));
}

TEST(Mbarrier, OrdersOnlyThoseThatWait) {
    EXPECT_EQ(run_with_ints(matrix_kernels(), "awaited", 1, 64), tabulate(64, [](int t) { return 63 - t; }));
    EXPECT_THAT(hazards_with_ints(matrix_kernels(), "awaited", 1, 64), IsEmpty());
    EXPECT_THAT(hazards_with_ints(matrix_kernels(), "not_awaited", 1, 64), Contains(StartsWith("race: ")));
}

TEST(Mbarrier, MisuseIsReported) {
    EXPECT_THAT(failure_with_ints(matrix_kernels(), "never_initialised", 1, 32),
                HasSubstr("used before it is initialised"));
    EXPECT_THAT(failure_with_ints(matrix_kernels(), "too_few", 1, 32, 0.05),
                MatchesRegex("timeout: .*k.cu:16.*"));
}

}  // namespace
}  // namespace flagsweep::test
