#include <fmt/format.h>

#include <cstdlib>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "support/product.hpp"
#include "toolchain/nvcc/installation.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

std::string build_line(const std::string& options, const std::filesystem::path& program) {
    const std::string sources = quoted_for_shell(project_path("tests/cases/record/src").string());
    return fmt::format("{} -arch=native -DSCALE=0.37 {} {}/main.cu {}/rows.cu -o {}",
                       quoted_for_shell(find_nvcc().string()), options, sources, sources,
                       quoted_for_shell(program.string()));
}

void build(const std::string& line) { EXPECT_EQ(std::system(line.c_str()), 0) << line; }

class GpuRecord : public ::testing::Test {
protected:
    void SetUp() override { SKIP_WITHOUT_GPU(); }

    /// Builds tests/cases/record/src, and returns the line that did it.
    std::string built(const std::string& options) const {
        std::string line = build_line(options, program);
        build(line);
        return line;
    }

    Finished record(std::vector<std::string> options, const std::string& argument = "0") const {
        remove_all(config.parent_path());
        options.insert(options.begin(), {"record", "--out", config.parent_path()});
        options.insert(options.end(), {"--", program, argument});
        return flagsweep(options);
    }

    void expect_recorded_bits(const std::string& backend, std::size_t outputs) const {
        const SweepRun run(config, backend);
        const std::vector<Record> recorded = select(run.rows, {{"variant", "recorded"}, {"kind", "library"}});
        EXPECT_EQ(recorded.size(), outputs) << run.finished.out << run.finished.err;
        for (const Record& row : recorded) EXPECT_EQ(row.at("diff_count"), "0") << row.at("output");
    }

    ScratchFolder files;
    const std::filesystem::path program = files.path() / "heat";
    const std::filesystem::path config = files.path() / "recording" / "sweep.toml";
};

TEST_F(GpuRecord, EachKernelsFirstLaunchReplaysBitForBit) {
    const Finished done = record({"--nvcc", built("-O2")}, "7");
    EXPECT_EQ(done.status, 7);
    EXPECT_THAT(done.out, ContainsRegex("^0x1.* no error\n$"));
    EXPECT_THAT(done.err, AllOf(HasSubstr("own bits in 3 of 3 cases"),
                                ContainsRegex("% +4 +heat::add_row<double, 3> +recorded")));
    EXPECT_THAT(read_file(config),
                AllOf(Not(HasSubstr(files.path().string())), Not(HasSubstr("tests/cases"))));
    for (const char* backend : {"gpu", "emulator"}) expect_recorded_bits(backend, 7);
}

TEST_F(GpuRecord, AWindowHoldsItsCopiesAndMemsets) {
    EXPECT_THAT(record({"--nvcc", built("-use_fast_math"), "--window", "1:12"}).err,
                AllOf(HasSubstr("own bits in 1 of 1 case"), HasSubstr("stay as recorded")));
    EXPECT_THAT(read_file(config), HasSubstr(R"(variants = ["-use_fast_math", "",)"));
    for (const char* backend : {"gpu", "emulator"}) expect_recorded_bits(backend, 9);
}

TEST_F(GpuRecord, StaticNamesAreFoundUnderSeparateCompilation) {
    EXPECT_THAT(record({"--nvcc", built("-rdc=true")}).err, HasSubstr("own bits in 3 of 3 cases"));
}

TEST_F(GpuRecord, ChoosesByKernelAndLaunch) {
    EXPECT_THAT(record({"--nvcc", built(""), "--kernel", "add_row", "--launch", "2", "--launch", "4",
                        "--launch", "9"})
                    .err,
                AllOf(HasSubstr("own bits in 2 of 2 cases"), ContainsRegex("diffuse +not chosen"),
                      HasSubstr("no chosen kernel is launched 9 times")));
}

TEST_F(GpuRecord, ACrashLeavesWhatWasRecorded) {
    const Finished done = record({"--nvcc", built("")}, "crash");
    EXPECT_EQ(done.status, 128 + SIGABRT);
    EXPECT_THAT(done.err, HasSubstr("own bits in 3 of 3 cases"));
}

TEST_F(GpuRecord, ALaunchThatFaultsIsKeptForItsLine) {
    const auto source = files.write("far.cu", R"(__global__ void copy(float* y, const float* x, long far) {
    y[threadIdx.x] = x[threadIdx.x - far];
}
int main() { float *x, *y; cudaMalloc(&x, 128); cudaMalloc(&y, 128); copy<<<1, 32>>>(y, x, 1L << 36); })");
    build(fmt::format("{} {} -o {}", find_nvcc().string(), source.string(), program.string()));
    EXPECT_THAT(record({"--source", source}).err,
                HasSubstr("own launch fails with CUDA_ERROR_ILLEGAL_ADDRESS"));
    const SweepRun run(config, "gpu");
    EXPECT_EQ(run.table("diagnoses.csv").at(0).at("line"), "2") << run.finished.out;
}

TEST_F(GpuRecord, AKernelOfALambdaReplaysAndTheRestIsNamed) {
    const auto source =
        files.write("mixed.cu", R"(template <class F> __global__ void each(F f) { f(threadIdx.x); }
__global__ void fetch(float* y, cudaTextureObject_t texture) { if (texture) *y = tex1Dfetch<float>(texture, 0); }
__global__ void graphed(float* y) { *y += 1; }
int main() {
    float *y, rate = 0.3f;
    cudaMalloc(&y, 128);
    each<<<1, 32>>>([=] __device__(int i) { y[i] = expf(rate * i); });
    fetch<<<1, 1>>>(y, 0);
    cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    graphed<<<1, 1, 0, stream>>>(y);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    cudaGraphLaunch(ready, stream);
    return cudaDeviceSynchronize();
})");
    const std::string line =
        fmt::format("{} --extended-lambda {} -o {}", find_nvcc().string(), source.string(), program.string());
    build(line);
    const Finished done = record({"--nvcc", line});
    EXPECT_EQ(done.status, 0);
    EXPECT_THAT(done.err,
                AllOf(HasSubstr("own bits in 1 of 1 case"), ContainsRegex("fetch +skipped: .* texture"),
                      ContainsRegex("graphed +skipped: .* CUDA graph")));
}

TEST_F(GpuRecord, AWrongBuildLineIsSaidFirst) {
    built("-use_fast_math");
    const std::string said = record({"--nvcc", build_line("", program), "--kernel", "diffuse"}).err;
    EXPECT_THAT(said, HasSubstr("own bits in 0 of 1 case"));
    EXPECT_LT(said.find("diffuse: "), said.find("GPU time"));
}

TEST_F(GpuRecord, WithoutSourcesItSaysWhatToGive) {
    built("");
    const Finished done = record({});
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr("no source; give --nvcc"));
    EXPECT_FALSE(exists(config));
}

}  // namespace
}  // namespace flagsweep::test
