#include "harness.hpp"

namespace flagsweep::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::StartsWith;

const Module& hazard_kernels() {
    return compiled(R"(#define t threadIdx.x
KERNEL no_barrier(int* out) {
    __shared__ int tile[64];
    tile[t] = t + 1;
    out[t] = tile[63 - t];
}
KERNEL plain_sum(int* out) { if (t == 0) *out += 1; }
KERNEL same_cell(int* out) { *out = t + 1; }
KERNEL early_total(int* out) {
    __shared__ int total;
    if (t == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, 1);
    if (t == 0) *out = total;
}
KERNEL float_sum(int* out) { atomicAdd((float*)out, 1.5f); }
KERNEL tickets(int* out) { int at = atomicAdd(out, 1); if (at > 0) out[at] = t; }
KERNEL swap_loop(int* out) { for (int old = *out, seen; (seen = atomicCAS(out, old, 3 * old + t + 1)) != old;) old = seen; }
KERNEL half_filled(int* out) {
    __shared__ int tile[64];
    if (t < 32) tile[t] = 1;
    __syncthreads();
    out[t] = tile[t];
}
KERNEL stale_local(int* out) { int a[8]; for (int i = 0; i <= out[t]; ++i) a[i] = i; out[t] = a[t % 8]; }

KERNEL tree(int* out) {
    __shared__ int part[64];
    part[t] = t;
    __syncthreads();
    for (int half = 32; half > 0; half /= 2) {
        if (t < half) part[t] += part[t + half];
        __syncwarp();
    }
    if (t == 0) atomicAdd(out, part[0]);
}
KERNEL bytes(int* out) { ((char*)out)[blockIdx.x * blockDim.x + t] += t; }
KERNEL agreement(int* out) { __shared__ int n; n = blockDim.x; out[0] = 7; out[1 + t % 2] = *(&n + out[5]); }
KERNEL guarded_maximum(int* out) { if (t > *out) atomicMax(out, t); }
KERNEL own_float_cell(int* out) { for (int i = 0; i < 3; ++i) atomicAdd((float*)&out[blockIdx.x * blockDim.x + t], 1.5f); }
KERNEL message(int* out) {
    if (t != 0) return;
    if (blockIdx.x == 0) {
        out[1] = 42;
        __threadfence();
        *(volatile int*)out = 1;
    } else {
        while (*(volatile int*)out == 0) {}
        __threadfence();
        out[1 + blockIdx.x] = out[1];
    }
}
__device__ __noinline__ int pick(int4 four, int at) { return (&four.x)[at]; }
KERNEL arguments(int* out) { out[blockIdx.x * blockDim.x + t] = pick(make_int4(-1, -1, t, 0), t % 4); }
)");
}

TEST(Hazards, ARaceNamesBothLinesInEitherOrder) {
    for (const std::uint64_t seed : {0, 1}) {
        EXPECT_THAT(hazards_with_ints(hazard_kernels(), "no_barrier", 1, 64, seed),
                    ElementsAre(MatchesRegex("race: thread .* at k.cu:4 writes byte [0-9]+ of shared 'tile', "
                                             "and thread .* at k.cu:5 reads it.*"),
                                StartsWith("unset_read")));
        EXPECT_THAT(hazards_with_ints(hazard_kernels(), "early_total", 1, 64, seed),
                    ElementsAre(MatchesRegex("race: .*k.cu:13 writes .*k.cu:14 reads.*")));
    }
}

TEST(Hazards, RacesAreFoundBetweenBlocksAndWithinAWarp) {
    EXPECT_THAT(hazards_with_ints(hazard_kernels(), "plain_sum", 2, 32),
                ElementsAre(MatchesRegex("race_between_blocks: .* writes byte 0 of 'out'.*")));
    EXPECT_THAT(
        hazards_with_ints(hazard_kernels(), "same_cell", 1, 2),
        ElementsAre(
            "race: thread (1, 0, 0) of block (0, 0, 0) at k.cu:8 writes byte 0 of 'out', and thread (0, 0, "
            "0) of block (0, 0, 0) at k.cu:8 writes it, with no synchronisation between them (seen 1 time)"));
}

TEST(Hazards, AtomicsWhoseOrderShows) {
    EXPECT_THAT(hazards_with_ints(hazard_kernels(), "float_sum", 2, 32),
                ElementsAre(MatchesRegex("atomic_order: .*k.cu:16 update byte 0 of 'out'.*seen 63 times.")));
    for (const char* entry : {"tickets", "swap_loop"})
        EXPECT_THAT(hazards_with_ints(hazard_kernels(), entry, 2, 64),
                    ElementsAre(StartsWith("atomic_order")))
            << entry;
}

TEST(Hazards, ReadsOfUnwrittenSharedAndLocalMemory) {
    EXPECT_THAT(hazards_with_ints(hazard_kernels(), "half_filled", 1, 64),
                ElementsAre(MatchesRegex("unset_read: .*k.cu:23 reads byte 128 of shared 'tile'.*")));
    EXPECT_THAT(hazards_with_ints(hazard_kernels(), "stale_local", 1, 8),
                ElementsAre(MatchesRegex("unset_variable: .*k.cu:25 reads byte 4 of its local memory.*")));
}

TEST(Hazards, SoundKernelsHaveNone) {
    for (const char* entry :
         {"tree", "bytes", "agreement", "guarded_maximum", "own_float_cell", "message", "arguments"})
        for (const std::uint64_t seed : {0, 1})
            EXPECT_THAT(hazards_with_ints(hazard_kernels(), entry, 3, 64, seed), IsEmpty()) << entry;
}

TEST(Hazards, AHugeRunGivesWhatWasFoundInTime) {
    for (const bool many_steps : {false, true}) {
        Bench bench(hazard_kernels());
        bench.launch("float_sum", {many_steps ? 1U : 1U << 30}, {64},
                     {bench.output<float>("out", 1, Role::scratch)});
        bench.workload.steps = many_steps ? 1U << 30 : 1;
        const TraceReport report = bench.trace({.budget_s = 0.2});
        EXPECT_FALSE(report.is_complete());
        EXPECT_EQ(report.hazards.size(), 1U);
    }
}

}  // namespace
}  // namespace flagsweep::test
