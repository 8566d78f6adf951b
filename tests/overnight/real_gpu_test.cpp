#include <csignal>
#include <iostream>
#include <thread>

#include "base/channel.hpp"
#include "cli/sample_kernels.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

const std::string spin_source = R"(
__global__ void k(const float* x, float* y) {
    for (const long long start = clock64(); clock64() - start < CYCLES;) {}
    y[threadIdx.x] = x[threadIdx.x];
})";

TEST(GpuConditions, ASecondProcessMarksTheTimings) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu", spin_source);
    SweepRun run(files.write("short.toml", "variants = ['-DCYCLES=1000']\n" + kernel_table("k")), "gpu");
    EXPECT_GT(number(run.row({}), "sm_clock_mhz"), 100);
    EXPECT_GT(number(run.row({}), "temperature_c"), 0);
    if (!run.row({}).at("timing_warning").empty()) GTEST_SKIP() << "this GPU is already shared or throttled";

    const std::string long_sweep = "variants = ['-DCYCLES=2000000']\n[run]\ndeterminism_runs = 10000\n";
    Running other(
        {"run", files.write("long.toml", long_sweep + kernel_table("k")), "--out", files.path() / "other"});
    std::this_thread::sleep_for(std::chrono::seconds(2));
    run.again({"--fresh"});
    kill(other.process(), SIGTERM);
    EXPECT_EQ(other.wait().status, 143);
    EXPECT_EQ(run.row({}).at("timing_warning"), "another process used the GPU");
}

TEST(GpuHangs, CostLittleMoreThanTheirTimeoutAndOnlyOnce) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu", spin_source);
    const auto seconds_for = [&](const std::string& cycles, std::size_t timeouts) {
        const std::string variants = "variants = ['-DCYCLES=1', '-DCYCLES=" + cycles +
                                     "', '-DCYCLES=" + cycles +
                                     " -prec-div=false', '-DCYCLES=2']\n[run]\ntimeout_s = 2\n";
        const auto start = Clock::now();
        const SweepRun run(files.write("sweep.toml", variants + kernel_table("k")), "gpu");
        EXPECT_EQ(select(run.rows, {{"status", "timeout"}}).size(), timeouts);
        EXPECT_NE(run.rows.back().at("speedup"), "");
        return seconds_since(start);
    };
    const double cost_s = seconds_for("20000000000", 2) - seconds_for("3", 0);
    std::cout << "a hang with a timeout of 2 s cost " << cost_s << " s\n";
    EXPECT_LT(cost_s, 2 + 1.5);
}

TEST(GpuRounds, AFaultInATimedRunIsThatProgramsAlone) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    // The heap has 8 MB and is never reset, so it runs out some launches after the determinism runs.
    files.write("k.cu", R"(
__global__ void k(const float* x, float* y) {
    if (LEAK > 0 && blockIdx.x + threadIdx.x == 0) {
        volatile char* kept = static_cast<char*>(malloc(LEAK));
        if (STRAY && kept == nullptr) y[64] = 1; else *kept = 1;
    }
    y[threadIdx.x] = x[threadIdx.x] * SCALE;
})");
    const std::string variants =
        R"(variants = ['-DLEAK=0 -DSTRAY=0 -DSCALE=1', '-DLEAK=0 -DSTRAY=0 -DSCALE=2',
        '-DLEAK=1500000 -DSTRAY=STRAYS -DSCALE=3', '-DLEAK=0 -DSTRAY=0 -DSCALE=4']
)";
    for (const auto& [strays, cause] : {std::pair("0", "running 'k'"), {"1", "wrote element 64 of 'y'"}}) {
        const SweepRun run(
            files.write("k.toml",
                        variants + kernel_table("k", std::string("defines = { STRAYS = ") + strays + " }")),
            "gpu");
        EXPECT_EQ(select(run.rows, {{"status", "ok"}}).size(), 3U);
        EXPECT_THAT(run.rows.at(2).at("message"), ::testing::HasSubstr(cause));
        EXPECT_NE(run.rows.at(3).at("speedup"), "");
    }
}

TEST(GpuRounds, ASteadyKernelsSamplesAgree) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu", R"(
__global__ void k(const float* x, float* y) {
    float value = x[threadIdx.x];
    for (int round = 0; round < 4000; ++round) value = value * 0.999f + STEP;
    y[threadIdx.x] = value;
})");
    const std::string settings = "variants = ['-DSTEP=1', '-DSTEP=2', '-DSTEP=3', '-DSTEP=4']\n";
    const SweepRun run(files.write("k.toml", settings + kernel_table("k")), "gpu");
    // Events amid a long queue spread over 0.7 us.
    double spread_us = 0;
    for (const auto& row : run.rows) spread_us += number(row, "time_noise") * number(row, "time_us") / 4;
    EXPECT_LT(spread_us, 0.4);
}

TEST(GpuRounds, AnothersOutputIsNoDifferenceBetweenRuns) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu",
                "__global__ void k(const float* x, int* y) { if (threadIdx.x < END) y[threadIdx.x] = 1; }");
    std::string table = kernel_table("k");
    table.replace(table.rfind("f32"), 3, "i32");
    const std::string settings =
        "variants = ['-DEND=64', '-DEND=8', '-DEND=32']\n[run]\ndeterminism_runs = 6\n";
    const SweepRun run(files.write("k.toml", settings + table), "gpu");
    EXPECT_EQ(select(run.rows, {{"deterministic", "true"}}).size(), 3U);
    EXPECT_EQ(run.rows.at(1).at("diff_count"), "56");
}

TEST(GpuInputs, ThoseThatCasesShareAreNeverStale) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu", R"(
__global__ void k(const float* x, float* y) {
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    y[i] += x[i];
    const_cast<float*>(x)[i] = -1;
})");
    const SweepRun run(files.write("k.toml", R"(
variants = ['-fmad=true']
[[kernel]]
name = "k"
source = "k.cu"
grid = "2097152 / BLOCK"
block = "BLOCK"
defines = { BLOCK = [64, 128, 256] }
params = { first = [1, 2, 3] }
reference = { output = "y", expr = "x + y" }
args = [
  { name = "x", type = "f32", shape = 2097152, init = "first + i" },
  { name = "y", type = "f32", shape = 2097152, init = "3 * i", role = "inout" },
]
)"),
                       "gpu");
    EXPECT_EQ(select(run.rows, {{"max_abs_err", "0"}, {"deterministic", "true"}}).size(), 9U);
}

}  // namespace
}  // namespace flagsweep::test
