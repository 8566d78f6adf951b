#include "base/files.hpp"
#include "cli/sample_kernels.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

class Faults : public OnBackend {};

TEST_P(Faults, CostOnlyTheirOwnRows) {
    const SweepRun run = sweep(R"(
#include <cassert>
__global__ void k(const float* x, float* y) {
    y[threadIdx.x] = x[threadIdx.x] * 2;
#if FAULT == 1
    this does not compile;
#elif FAULT == 2
    y[-(1ll << 40)] = 0;
#elif FAULT == 3
    for (const long long start = clock64(); clock64() - start < 20000000000ll;) {}
#elif FAULT == 4
    y[64] = 0;
#elif FAULT == 5
    assert(x[0] < 0);
#elif FAULT == 6
    if (threadIdx.x == 0) printf("hello from %d\n", FAULT);
#endif
})",
                               "[flags]\nD = ['FAULT=0', 'FAULT=1', 'FAULT=2', 'FAULT=3', 'FAULT=4', "
                               "'FAULT=5', 'FAULT=6']\n[run]\ntimeout_s = 3\n" +
                                   kernel_table("k", "reference = { output = 'y', expr = '2 * x' }"));
    EXPECT_EQ(run.finished.status, 1);
    std::vector<std::string> statuses;
    statuses.reserve(run.rows.size());
    for (const Record& row : run.rows) statuses.push_back(row.at("status"));
    ASSERT_THAT(statuses,
                ::testing::ElementsAre("ok", "compile_error", "crash", "timeout", "crash", "crash", "ok"))
        << run.finished.out;
    EXPECT_THAT(run.rows[1].at("message"), HasSubstr("k.cu:6"));
    EXPECT_THAT(run.rows[4].at("message"), HasSubstr("'y'"));
    EXPECT_THAT(run.rows[5].at("message"), HasSubstr("x[0] < 0"));
    EXPECT_EQ(run.rows[2].at("max_abs_err"), "");
    EXPECT_EQ(run.rows[6].at("max_abs_err"), "0");
    EXPECT_EQ(run.rows[6].at("diff_count"), "0");
    EXPECT_THAT(read_file(run.folder() / "kernel_output.txt"), HasSubstr("hello from 6"));
}

TEST_P(Faults, WrongArgumentsAndLaunchesAreNeverRun) {
    const SweepRun run =
        sweep(R"(
__global__ void wider(const double* x, float* y) {}
__global__ void longer(const float* x, float* y, int n) {}
__global__ void greedy(const float* x, float* y) {}
)",
              "variants = ['']\n" + kernel_table("wider") + kernel_table("longer") +
                  kernel_table("greedy", "dynamic_shared_bytes = 1e7") + kernel_table("absent"));
    EXPECT_EQ(select(run.rows, {{"status", "launch_error"}}).size(), 3U) << run.finished.out;
    EXPECT_THAT(run.row({{"kernel", "wider"}}).at("message"), HasSubstr("double"));
    EXPECT_THAT(run.row({{"kernel", "greedy"}}).at("message"), HasSubstr("shared memory"));
    EXPECT_THAT(run.row({{"kernel", "absent"}}).at("message"), HasSubstr("greedy"));
}

TEST_P(Faults, AFailedBaselineLeavesNothingToDifferFrom) {
    const SweepRun run = sweep("__global__ void k(const float* x, float* y) { y[threadIdx.x] = VALUE; }",
                               "variants = ['', '-DVALUE=1']\n" + kernel_table("k"));
    EXPECT_EQ(run.rows.at(0).at("status"), "compile_error");
    EXPECT_EQ(run.rows.at(1).at("status"), "ok");
    EXPECT_EQ(run.rows.at(1).at("diff_count"), "");
    EXPECT_EQ(run.rows.at(1).at("speedup"), "");
}

TEST_P(Faults, WhatCouldNotBeCheckedDoesNotPass) {
    const std::string promoted = "reference = { op = 'promote' }\ntolerance = { rel_l2_err = 1e-6 }";
    const SweepRun run = sweep(R"(
__global__ void half_done(const float* x, float* y) { if (threadIdx.x < 32) y[threadIdx.x] = x[threadIdx.x]; }
__global__ void in_step(const float* x, float* y) {
    __shared__ float total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    if (threadIdx.x < 32) total += x[threadIdx.x];
    __syncthreads();
    y[threadIdx.x] = total;
}
__global__ void no_baseline(const float* x, float* y) { y[threadIdx.x] = VALUE; }
)",
                               "variants = ['', '-DVALUE=1']\n" + kernel_table("half_done", promoted) +
                                   kernel_table("in_step", promoted) +
                                   kernel_table("no_baseline", "tolerance = { diff_count = 0 }"));
    EXPECT_THAT(select(run.rows, {{"status", "ok"}}), ::testing::IsEmpty());
    const auto message = [&](const char* kernel) {
        return run.row({{"kernel", kernel}, {"variant", "DVALUE=1"}}).at("message");
    };
    EXPECT_THAT(message("half_done"), HasSubstr("promote shares the kernel's bug (unwritten_output)"));
    EXPECT_THAT(message("in_step"), HasSubstr("promote shares the kernel's bug (race)"));
    EXPECT_THAT(message("no_baseline"), HasSubstr("the baseline failed"));
}

ON_BOTH_BACKENDS(Faults);

}  // namespace
}  // namespace flagsweep::test
