#include <cmath>
#include <regex>
#include <set>

#include "base/files.hpp"
#include "cli/sample_kernels.hpp"
#include "data/data_file.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

class Sweeps : public OnBackend {};

TEST_P(Sweeps, QuickstartShowsEachFlag) {
    const SweepRun run(project_path("configs/quickstart.toml"), GetParam());
    ASSERT_EQ(run.finished.status, 0) << run.finished.out;
    EXPECT_EQ(select(run.rows, {{"kind", "variant"}}).size(), 5 * 32U);
    const auto result = [&](const char* kernel, const char* output, const char* variant) {
        return run.row({{"kernel", kernel}, {"output", output}, {"variant", variant}}).at("result_id");
    };
    EXPECT_NE(result("gemm", "C", "default"), result("gemm", "C", "fmad=false"));
    EXPECT_NE(result("tiny_axpy", "y", "default"), result("tiny_axpy", "y", "ftz=true"));
    EXPECT_NE(result("operators", "quotient", "default"), result("operators", "quotient", "prec-div=false"));
    EXPECT_NE(result("operators", "root", "default"), result("operators", "root", "prec-sqrt=false"));
    EXPECT_NE(result("softmax", "y", "default"),
              result("softmax", "y", "use_fast_math prec-div=true prec-sqrt=true ftz=false"));
    // Unfused, the kernel adds as the CPU's plain loop does.
    EXPECT_EQ(result("gemm", "C", "serial"), result("gemm", "C", "fmad=false"));
    EXPECT_GT(number(run.row({{"variant", "blis"}}), "gflops"), 0);

    EXPECT_THAT(run.table("diagnoses.csv"), ::testing::IsEmpty());
    EXPECT_THAT(run.finished.out, HasSubstr("tiny_axpy n=4096: y changes with ftz"));
    std::string explained = flagsweep({"explain", run.folder(), "--all"}).out;
    // Where lines wrap depends on the timings.
    explained = std::regex_replace(explained, std::regex("\n +"), " ");
    for (const char* part : {"1 div.rn.f32", "untested: no input or output was subnormal) in gemm",
                             "A in [-1, 1]", "tiny_axpy: use_fast_math", "CuPy"})
        EXPECT_THAT(explained, HasSubstr(part));
    EXPECT_EQ(explained.find("All kernels together: Fastest") != std::string::npos, GetParam() == "gpu");

    const Record baseline = run.row({{"kernel", "gemm"}, {"variant", "default"}});
    const Record errors = only(run.table("error_matrix.csv"), {{"variant", "default"}});
    const Record speeds = only(run.table("throughput_matrix.csv"), {{"variant", "default"}});
    EXPECT_EQ(errors.at("gemm n=128: C [rel_l2_err]"), baseline.at("rel_l2_err"));
    EXPECT_EQ(speeds.at("gemm n=128 [GFLOP/s]"), baseline.at("gflops"));
    if (GetParam() == "gpu") {
        EXPECT_NEAR(number(baseline, "gflops") * number(baseline, "time_us") * 1e3, 2.0 * 128 * 128 * 128, 1);
        EXPECT_GE(number(baseline, "samples"), 7);
        EXPECT_LT(number(run.row({{"variant", "cublas"}}), "rel_l2_err"), 1e-6);
    } else {
        EXPECT_EQ(baseline.at("time_us"), "");
        EXPECT_GT(number(baseline, "instructions"), 128 * 128 * 128);
    }
}

TEST_P(Sweeps, ErrorColumnsMatchAHandCalculation) {
    // In f32, 1 + 2^-25 is 1 and 3 + 3 * 2^-25 is 3: a quarter and three eighths of an ulp off.
    const SweepRun run = sweep(
        "__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] + x[threadIdx.x] * "
        "0x1p-25f; }",
        R"toml(
variants = [""]
[[kernel]]
name = "k"
source = "k.cu"
grid = 1
block = 2
args = [{ name = "x", type = "f32", values = [1, 3] }, { name = "y", type = "f32", shape = 2, role = "out" }]
reference = { output = "y", expr = "x + x / 2**25" }
)toml");
    const Record row = run.row({});
    EXPECT_EQ(number(row, "max_abs_err"), 3 * 0x1p-25);
    EXPECT_EQ(number(row, "max_ulp"), 0.375);
    EXPECT_EQ(number(row, "mean_ulp"), 0.3125);
    EXPECT_DOUBLE_EQ(number(row, "max_rel_err"), 0x1p-25 / (1 + 0x1p-25));
    EXPECT_DOUBLE_EQ(number(row, "rel_l2_err"), 0x1p-25 / (1 + 0x1p-25));
    EXPECT_EQ(row.at("worst_index"), "1");
    EXPECT_EQ(number(row, "worst_reference"), 3 + 3 * 0x1p-25);
}

TEST_P(Sweeps, OneProgramRunsOnce) {
    const SweepRun run = sweep(divide_source, "variants = ['', '-prec-sqrt=false', '-prec-div=false']\n" +
                                                  kernel_table("divide", divide_reference));
    const Record baseline = run.row({{"variant", "default"}});
    const Record same = run.row({{"variant", "prec-sqrt=false"}});
    const Record other = run.row({{"variant", "prec-div=false"}});
    EXPECT_EQ(same.at("measured_as"), "default");
    EXPECT_EQ(same.at("code_id"), baseline.at("code_id"));
    EXPECT_EQ(same.at("time_us"), baseline.at("time_us"));
    EXPECT_EQ(other.at("measured_as"), "");
    EXPECT_GT(number(other, "diff_count"), 0);
    EXPECT_THAT(other.at("compile_with"), HasSubstr(" -prec-div=false"));
}

TEST_P(Sweeps, ARowDoesNotDependOnWhatWasCompiledBeforeIt) {
    const std::string source =
        "__global__ void k(const float* x, float* y) { y[threadIdx.x] = 1 / sqrtf(x[threadIdx.x]); }";
    const Record label{{"variant", "prec-div=false prec-sqrt=false"}};
    const Record alone =
        sweep(source, "variants = ['-prec-div=false -prec-sqrt=false']\n" + kernel_table("k"),
              {"--jobs", "1"})
            .row(label);
    const Record later =
        sweep(source, "variants = ['', '-prec-div=false -prec-sqrt=false']\n" + kernel_table("k"),
              {"--jobs", "1"})
            .row(label);
    EXPECT_EQ(alone.at("code_id"), later.at("code_id"));
    const std::string as_nvcc_has_it =
        "__global__ void k(const float* x, float* y) { y[threadIdx.x] = rsqrtf(x[threadIdx.x]); }";
    EXPECT_EQ(later.at("result_id"), sweep(as_nvcc_has_it, "variants = ['']\n" + kernel_table("k"))
                                         .row({{"variant", "default"}})
                                         .at("result_id"));
}

TEST_P(Sweeps, AWrongBaselineMakesTheHeadlineAndNotAFlagsLastBits) {
    const SweepRun run =
        sweep(divide_source, "variants = ['', '-prec-div=false']\n" +
                                 kernel_table("divide", "reference = { output = 'y', expr = 'x' }"));
    EXPECT_THAT(read_file(run.folder() / "report.html"),
                HasSubstr("divide is off already under the baseline."));
}

TEST_P(Sweeps, OnlyGatedRowsFailTheRun) {
    const std::string rest = "variants = ['', '-prec-div=false']\n" +
                             kernel_table("divide", divide_reference + "tolerance = { max_ulp = 0.5 }");
    const SweepRun lenient = sweep(divide_source, rest);
    EXPECT_EQ(lenient.finished.status, 0);
    EXPECT_EQ(lenient.row({{"status", "out_of_tolerance"}}).at("variant"), "prec-div=false");
    const SweepRun gated = sweep(divide_source, "gate = ['--prec-div=false']\n" + rest);
    EXPECT_EQ(gated.finished.status, 1);
    EXPECT_THAT(gated.finished.out, HasSubstr("gate missed: divide: y, prec-div=false: max_ulp is"));
}

TEST_P(Sweeps, AnUnwrittenOutputIsInfinitelyWrong) {
    const SweepRun run = sweep(
        "__global__ void k(const float* x, float* y) { if (threadIdx.x) y[threadIdx.x] = x[threadIdx.x]; }",
        "variants = ['']\n" + kernel_table("k", "reference = { output = 'y', expr = 'x' }"));
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_EQ(run.row({}).at("nonfinite_mismatches"), "1");
    EXPECT_EQ(run.table("error_matrix.csv").at(0).at("k: y [rel_l2_err]"), "inf");
}

TEST_P(Sweeps, EveryRunStartsFromTheSameState) {
    const SweepRun run = sweep(R"(
__device__ float calls = 10;
__constant__ float step[2];
__global__ void k(float* in, float* both, float* scratch, float* out) {
    *out = ++calls + (*in += step[0]) + (*both += step[1]) + ++*scratch + BIAS;
})",
                               R"toml(
variants = ["-DBIAS=0", "-DBIAS=0.25f"]
[[kernel]]
name = "k"
source = "k.cu"
grid = 1
block = 1
args = [
  { name = "step", type = "f32", values = [2, 3], symbol = "step" },
  { name = "in", type = "f32", values = [100] },
  { name = "both", type = "f32", values = [1000], role = "inout" },
  { name = "scratch", type = "f32", shape = 1, role = "scratch" },
  { name = "out", type = "f32", shape = 1, role = "out" },
]
reference = [{ output = "out", expr = "11 + 102 + 1003 + 1" }, { output = "both", expr = "both + 3" }]
)toml");
    EXPECT_EQ(select(run.rows, {{"deterministic", "true"}}).size(), 4U) << run.finished.out;
    EXPECT_EQ(number(run.row({{"variant", "DBIAS=0"}, {"output", "out"}}), "max_abs_err"), 0);
    EXPECT_EQ(number(run.row({{"variant", "DBIAS=0.25f"}, {"output", "out"}}), "max_abs_err"), 0.25);
    EXPECT_EQ(select(run.rows, {{"output", "both"}, {"max_abs_err", "0"}}).size(), 2U);
}

TEST_P(Sweeps, FloatAtomicsAreNotDeterministic) {
    const SweepRun run = sweep(
        "__global__ void k(const float* x, float* y) { atomicAdd(y, x[blockIdx.x * 256 + threadIdx.x]); }",
        R"toml(
variants = [""]
[run]
determinism_runs = 6
[[kernel]]
name = "k"
source = "k.cu"
grid = 256
block = 256
args = [{ name = "x", type = "f32", shape = 65536, init = "uniform(-1, 1)" }, { name = "y", type = "f32", values = [0], role = "inout" }]
tolerance = { deterministic = true }
)toml");
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_EQ(run.row({}).at("deterministic"), "false");
}

TEST_P(Sweeps, LaunchesStructsVectorsStepsAndSwap) {
    const SweepRun run = sweep(R"(
struct Setup { char tag; double gain; const int* offsets; float2 shift; };
__global__ void scale(Setup setup, const float4* u, float4* v) {
    extern __shared__ float staged[];
    staged[20000 + threadIdx.x] = setup.gain;
    const float g = staged[20000 + threadIdx.x];
    const float4 a = u[threadIdx.x];
    v[threadIdx.x] = make_float4(g * a.x, g * a.y, g * a.z, g * a.w);
}
__global__ void shift(Setup setup, float* v) { v[threadIdx.x] += setup.tag + setup.offsets[1] + setup.shift.y + EXTRA; }
)",
                               R"toml(
variants = [""]
[[kernel]]
name = "k"
source = "k.cu"
defines = { EXTRA = 0 }
steps = 3
swap = ["u", "v"]
args = [
  { name = "setup", fields = [{ name = "tag", type = "char", value = 1 }, { name = "gain", type = "f64", value = 2 }, { name = "offsets", type = "int", values = [7, 2] }, { name = "shift", type = "float2", value = [9, 3] }] },
  { name = "u", type = "float4", shape = 8, init = "i", role = "inout" },
  { name = "v", type = "float4", shape = 8, role = "scratch" },
]
reference = { output = "u", expr = "8 * u + 70" }
[[kernel.launch]]
entry = "scale"
grid = 1
block = 8
dynamic_shared_bytes = 90000
[[kernel.launch]]
entry = "shift"
grid = 1
block = 32
defines = { EXTRA = 4 }
args = ["setup", "v"]
)toml");
    EXPECT_EQ(run.row({}).at("max_abs_err"), "0") << run.finished.out;
}

TEST_P(Sweeps, LayoutChangesOnlyWhereTheKernelFindsElements) {
    const SweepRun run = sweep(R"(
__global__ void k(const int* a, int* b) { b[threadIdx.y * 7 + threadIdx.x] = a[threadIdx.y + threadIdx.x * 4]; }
)",
                               R"toml(
variants = [""]
[[kernel]]
name = "k"
source = "k.cu"
grid = 1
block = [3, 2]
args = [
  { name = "a", type = "i32", values = [[1, 2, 3], [4, 5, 6]], layout = "col", ld = 4 },
  { name = "b", type = "i32", shape = [2, 3], role = "out", ld = 7 },
]
)toml",
                               {"--save-outputs"});
    const Array saved = read_data_file(
        {.path = run.folder() / "outputs" / (run.row({}).at("result_id") + ".npy"), .type = ElementType::i32},
        Sharing::this_process);
    EXPECT_EQ(saved.shape(), (Shape{2, 3}));
    EXPECT_THAT(std::vector(saved.as<int>().begin(), saved.as<int>().end()),
                ::testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_P(Sweeps, PromoteJudgesRoundingAndRefusesWhatItCannot) {
    const SweepRun run =
        sweep(divide_source +
                  "__global__ void punned(const float* x, float* y) { y[threadIdx.x] = "
                  "__int_as_float(__float_as_int(x[0]) >> 1); }",
              "variants = ['']\n" + kernel_table("divide", "reference = { op = 'promote' }") +
                  kernel_table("formula", "entry = 'divide'\n" + divide_reference) +
                  kernel_table("punned", "reference = { op = 'promote' }"));
    EXPECT_NEAR(number(run.row({{"kernel", "divide"}}), "max_ulp"),
                number(run.row({{"kernel", "formula"}}), "max_ulp"), 1e-6);
    const Record refused = run.row({{"kernel", "punned"}});
    EXPECT_EQ(refused.at("status"), "unsupported");
    EXPECT_THAT(refused.at("message"), HasSubstr("k.cu:3"));
    EXPECT_EQ(refused.at("max_ulp"), "");
}

TEST_P(Sweeps, ACaseGetsTheSameVerdictsAloneAndAfterOthers) {
    const std::string source = R"(__global__ void k(const float* x, float* y) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        y[i] = FUSED ? x[i] * x[i] + 1 : __fmul_rn(x[i], x[i]) + 1;
    })";
    const std::string config = R"toml(
variants = ["", "-fmad=false"]
[[kernel]]
name = "k"
source = "k.cu"
grid = "256 / threads"
block = "threads"
defines = { FUSED = [1, 0] }
params = { added = [1, 1.0000001], threads = [32, 64] }
args = [{ name = "x", type = "f32", shape = 256, init = "uniform(0, 1)" },
        { name = "y", type = "f32", shape = 256, role = "out" }]
reference = { output = "y", expr = "x * x + added" }
)toml";
    const SweepRun together = sweep(source, config);
    ASSERT_EQ(together.rows.size(), 16U);
    for (const Record& row : select(together.rows, {{"variant", "fmad=false"}})) {
        const Record alone =
            sweep(source, config,
                  {"--set", "FUSED=" + row.at("define.FUSED"), "--set", "added=" + row.at("param.added"),
                   "--set", "threads=" + row.at("param.threads")})
                .row({{"variant", "fmad=false"}});
        for (const char* column : {"result_id", "rel_l2_err", "worst_index", "diff_count", "diff_rel_l2_err"})
            EXPECT_EQ(row.at(column), alone.at(column)) << column << " of " << row.at("case");
    }
}

TEST_P(Sweeps, SmallCasesRunFirstAndTheTablesKeepTheConfigsOrder) {
    const SweepRun run = sweep("__global__ void k(const char* x, float* y) { *y = *x; }", R"toml(
variants = [""]
[[kernel]]
name = "k"
source = "k.cu"
grid = 1
block = 1
params = { n = [16777216, 2, 1] }
args = [{ name = "x", type = "i8", shape = "n", init = "1" }, { name = "y", type = "f32", shape = 1, role = "out" }]
)toml");
    ASSERT_EQ(run.rows.size(), 3U) << run.finished.err;
    EXPECT_EQ(run.rows[0].at("param.n"), "16777216");
    EXPECT_THAT(run.finished.err, ::testing::ContainsRegex("\\[1/3[^\n]* k n=2: default"));
}

TEST_P(Sweeps, AWholeProgramRunsUnedited) {
    const SweepRun run(project_path("tests/cases/program/filter.toml"), GetParam());
    EXPECT_EQ(select(run.rows, {{"status", "ok"}}).size(), 4U) << run.finished.out;
}

ON_BOTH_BACKENDS(Sweeps);

}  // namespace
}  // namespace flagsweep::test
