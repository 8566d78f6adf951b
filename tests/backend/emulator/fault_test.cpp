#include <chrono>

#include "harness.hpp"

namespace flagsweep::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

// One kernel a line, so that each test can name its line.
const Module& faulty_kernels() {
    return compiled(R"(KERNEL past_the_end(int* out) { out[blockIdx.x * 40 + threadIdx.x + 1] = 1; }
KERNEL before_the_start(int* out) { out[threadIdx.x] = out[(int)threadIdx.x - 1]; }
KERNEL misaligned(int* out) { *(volatile long long*)(out + threadIdx.x) = 1; }
KERNEL null_pointer(int* out) { out[1] = *((int**)out)[0]; }
KERNEL shared_overrun(int* out) { __shared__ volatile int a[8], b[8]; a[threadIdx.x] = b[0] = 1; }
KERNEL local_overrun(int* out) { int a[4]; for (int i = 0; i < 4; ++i) a[i] = out[i]; out[0] = a[threadIdx.x * 100]; }
KERNEL dynamic_overrun(int* out) { extern __shared__ int cells[]; out[0] = cells[0]; }
KERNEL asserts(int* out) { int t = threadIdx.x; assert(t != 5); }
KERNEL traps(int* out) { if (threadIdx.x == 2) __trap(); }
KERNEL two_barriers(int* out) { asm volatile("bar.sync %0;" :: "r"(threadIdx.x / 32)); }
KERNEL lost_lanes(int* out) { if (threadIdx.x < 4) asm volatile("bar.warp.sync -1;"); else __syncthreads(); }
KERNEL endless(int* out) { while (((volatile int*)out)[0] == 0) {} }
KERNEL clusters(int* out) { if (threadIdx.x == 40) asm volatile("barrier.cluster.arrive;"); }
KERNEL textures(int* out) { *out = tex1Dfetch<int>(((long long*)out)[1], 0); }
KERNEL allocates(int* out) { *(void**)out = malloc(8); }
KERNEL __launch_bounds__(64) bounded(int* out) {}
__device__ __noinline__ int descend(int* out) { return ++*out > 0 ? descend(out) * descend(out + 1) : 1; }
KERNEL bottomless(int* out) { *out = descend(out); }
KERNEL slow(int* out) { int x = threadIdx.x; for (int i = 0; i < 2000; ++i) x = x * x + i; out[threadIdx.x] = x; }
KERNEL clocked(int* out) { *out = clock64(); }
KERNEL prints(int* out) { *out = printf("%d|%5.2f|%s|%llx|%c|%-*d|%%\n", -(int)threadIdx.x, 1.5f, "text", 1ull << 40, 'z', 3, 7); }
)");
}

TEST(Faults, AnAccessOutOfBoundsNamesBufferThreadAndLine) {
    EXPECT_EQ(failure_with_ints(faulty_kernels(), "past_the_end", 3, 40),
              "crash: out of bounds: write of 4 bytes at byte 480 of 'out' (480 bytes), by thread (39, 0, 0) "
              "of block (2, 0, 0) at k.cu:1");
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "before_the_start", 1, 8),
                StartsWith("crash: out of bounds: read of 4 bytes at byte -4 of 'out'"));
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "misaligned", 1, 8),
                StartsWith("crash: misaligned: write of 8 bytes at byte 4 of 'out'"));
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "null_pointer", 1, 8),
                HasSubstr("at address 0x0, which is in no buffer"));
}

TEST(Faults, SharedAndLocalMemoryAreCheckedToo) {
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "shared_overrun", 1, 9),
                HasSubstr("at byte 32 of shared 'a' (32 bytes), by thread (8, 0, 0)"));
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "local_overrun", 1, 8),
                HasSubstr("of the thread's local memory (16 bytes), by thread (1, 0, 0)"));
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "dynamic_overrun", 1, 1),
                HasSubstr("of dynamic shared memory (0 bytes)"));
}

TEST(Faults, AssertionsTrapsAndEndlessRecursionCrash) {
    EXPECT_EQ(failure_with_ints(faulty_kernels(), "asserts", 1, 8),
              "crash: failed assertion 't != 5', by thread (5, 0, 0) of block (0, 0, 0) at k.cu:8");
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "traps", 1, 8),
                StartsWith("crash: trap, by thread (2, 0, 0)"));
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "bottomless", 1, 8), StartsWith("crash: stack overflow"));
}

TEST(Faults, ADeadlockIsReportedAtOnce) {
    EXPECT_EQ(failure_with_ints(faulty_kernels(), "two_barriers", 1, 64),
              "timeout: deadlock: thread (0, 0, 0) of block (0, 0, 0) at k.cu:10 waits at a barrier that "
              "cannot complete");
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "lost_lanes", 1, 32),
                HasSubstr("at k.cu:11 waits for lanes in its mask that never come"));
}

TEST(Faults, AnEndlessLoopTimesOut) {
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "endless", 3, 1, 0.1),
                MatchesRegex("timeout: still running after 0.1 s: thread .* at k.cu:12"));
}

TEST(Faults, TooMuchWorkIsToldBeforeTheTimeout) {
    for (const bool many_steps : {false, true}) {
        Bench bench(faulty_kernels());
        bench.launch("slow", {many_steps ? 1U : 1U << 30}, {256}, {bench.output<int>("out", 256)});
        bench.workload.steps = many_steps ? 1U << 30 : 1;
        const auto start = std::chrono::steady_clock::now();
        EXPECT_THAT(bench.failure({.timeout_s = 2}),
                    MatchesRegex("timeout: too big to emulate: it would take about [0-9]{4,} s.*"));
        EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(2));
    }
}

TEST(Faults, AnUnknownInstructionIsRefusedWhenItIsReached) {
    EXPECT_EQ(failure_with_ints(faulty_kernels(), "clusters", 1, 64),
              "unsupported: the emulator does not support 'barrier.cluster.arrive' at k.cu:13");
    EXPECT_EQ(failure_with_ints(faulty_kernels(), "clusters", 1, 32), "no failure");
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "textures", 1, 4),
                MatchesRegex("unsupported: .*'tex.1d.v4.s32.s32' at .*k.cu:14"));
    EXPECT_THAT(failure_with_ints(faulty_kernels(), "allocates", 1, 4),
                HasSubstr("at k.cu:15: it calls 'malloc'"));
}

TEST(Faults, LaunchesKeepToAnH100sLimits) {
    const auto failure = [](const std::string& entry, Dim3 grid, Dim3 block, std::uint32_t shared = 0) {
        Bench bench(faulty_kernels());
        bench.launch(entry, grid, block, {bench.output<int>("out", 1)}).dynamic_shared_bytes = shared;
        return bench.failure();
    };
    EXPECT_EQ(failure("clocked", {1}, {64, 32}),
              "launch_error: launching 'clocked': a block has 2048 threads, and an H100 allows at most 1024");
    EXPECT_THAT(failure("clocked", {1}, {1, 1, 65}), HasSubstr("block [1, 1, 65] is outside"));
    EXPECT_THAT(failure("clocked", {1, 65536}, {1}), HasSubstr("grid [1, 65536, 1] is outside"));
    EXPECT_THAT(failure("clocked", {0}, {1}), HasSubstr("grid [0, 1, 1] is outside"));
    EXPECT_EQ(failure("clocked", {1}, {1024}, 232448), "no failure");
    EXPECT_THAT(failure("clocked", {1}, {1}, 232449), HasSubstr("232449 bytes of shared memory"));
    EXPECT_THAT(failure("bounded", {1}, {65}), HasSubstr("__launch_bounds__ allow at most 64"));
    EXPECT_EQ(failure("absent", {1}, {1}), "launch_error: the module has no kernel 'absent'");
}

TEST(Faults, WhatIsNotModelledLeavesANote) {
    Bench bench(faulty_kernels());
    bench.launch("clocked", {1}, {1}, {bench.output<int>("out", 1)});
    EXPECT_THAT(bench.run().notes,
                testing::ElementsAre("%clock64 does not have a GPU's values on the emulator (k.cu:20)"));
}

TEST(Printf, FormatsOnStandardError) {
    testing::internal::CaptureStderr();
    const int returned = run_with_ints(faulty_kernels(), "prints", 1, 2)[0];
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "0| 1.50|text|10000000000|z|7  |%\n-1| 1.50|text|10000000000|z|7  |%\n");
    EXPECT_EQ(returned, 7);
}

TEST(Printf, IsBounded) {
    testing::internal::CaptureStderr();
    run_with_ints(faulty_kernels(), "prints", 100, 100);
    const std::string printed = testing::internal::GetCapturedStderr();
    EXPECT_LT(printed.size(), 66000U);
    EXPECT_THAT(printed, testing::EndsWith("is not shown]\n"));
}

}  // namespace
}  // namespace flagsweep::test
