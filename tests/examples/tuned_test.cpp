#include "examples.hpp"

namespace flagsweep::test {
namespace {

class TunedExample : public Example {
protected:
    /// Checks the tuned kernel against the true product, and its bits against the simple kernel's.
    void check_gemm(const std::vector<std::string>& settings, std::size_t cases) const {
        std::vector<std::string> options{"--kernel", "gemm_tuned", "--kernel", "gemm_tiled"};
        for (const std::string& setting : settings) options.insert(options.end(), {"--set", setting});
        const PassingRun sweep = run("tuned", options);
        const auto tuned = select(sweep.rows, {{"kernel", "gemm_tuned"}, {"variant", "default"}});
        EXPECT_EQ(tuned.size(), cases);
        for (const Record& row : tuned) {
            Record simple{{"kernel", "gemm_tiled"}};
            for (const char* size : {"param.m", "param.n", "param.k"}) simple[size] = row.at(size);
            EXPECT_EQ(row.at("result_id"), cell(sweep, simple, "result_id")) << row.at("case");
            EXPECT_EQ(row.at("deterministic"), "true") << row.at("case");
        }
    }
};

// Whole and ragged tiles, with one slice and several, and rows that start in the middle of a packet.
TEST_P(TunedExample, GemmGivesTheSimpleKernelsBitsAtAwkwardSizes) {
    check_gemm({"m=1,130", "n=3,129,132", "k=1,16,37,48"}, 24);
}

TEST_P(TunedExample, GemmTakesOtherTilings) {
    check_gemm({"m=65", "n=260", "k=24", "rows=64", "columns=256", "depth=8", "thread_columns=16"}, 1);
}

TEST_P(TunedExample, StreamingKernelsTakeSizesThatFillNoPacket) {
    // One block, so that dot's threads go round their loop.
    const PassingRun sweep =
        run("tuned", {"--kernel", "copy", "--kernel", "axpy_tuned", "--kernel", "dot_tuned", "--kernel",
                      "gemv_tuned", "--set", "n=1,3,4,2051", "--set", "m=5", "--set", "blocks=1"});
    EXPECT_EQ(
        select(sweep.rows, {{"variant", "default"}, {"status", "ok"}, {"deterministic", "true"}}).size(), 16);
}

ON_BOTH_BACKENDS(TunedExample);

TEST(GpuTunedExample, KernelsComeCloseToCublasAndToACopy) {
    SKIP_WITHOUT_GPU();
    const PassingRun sweep(project_path("configs/tuned.toml"), "gpu");
    const double cublas = figure(sweep, {{"kernel", "gemm_tuned"}, {"variant", "cublas"}}, "gflops");
    EXPECT_GE(figure(sweep, {{"kernel", "gemm_tuned"}}, "gflops"), 0.8 * cublas);
    const double copy = figure(sweep, {{"kernel", "copy"}}, "gbytes_per_s");
    for (const char* kernel : {"axpy_tuned", "dot_tuned", "gemv_tuned"})
        EXPECT_GE(figure(sweep, {{"kernel", kernel}}, "gbytes_per_s"), 0.85 * copy) << kernel;
}

}  // namespace
}  // namespace flagsweep::test
