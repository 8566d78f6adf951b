#include "cli/sample_kernels.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Pair;

class Diagnoses : public OnBackend {
protected:
    static std::multimap<std::string, std::string> causes_in(const SweepRun& run) {
        std::multimap<std::string, std::string> causes;
        for (const Record& found : run.table("diagnoses.csv"))
            causes.emplace(found.at("kernel"), found.at("cause"));
        return causes;
    }
};

TEST_P(Diagnoses, EachKernelGetsItsOwnName) {
    const SweepRun run(project_path("tests/cases/causes/causes.toml"), GetParam());
    const auto causes = causes_in(run);
    EXPECT_EQ(causes.size(), 7U) << ::testing::PrintToString(causes);
    for (const auto& [kernel, cause] : causes) EXPECT_EQ(kernel, cause);
    const auto evidence = [&](const char* cause) {
        return only(run.table("diagnoses.csv"), {{"cause", cause}}).at("evidence");
    };
    EXPECT_THAT(evidence("race"), ::testing::ContainsRegex("causes.cu:12.*causes.cu:12"));
    EXPECT_THAT(evidence("out_of_bounds"), HasSubstr("causes.cu:47"));
    EXPECT_THAT(evidence("unwritten_output"), HasSubstr("the first is element 63"));
    EXPECT_THAT(evidence("summation_order"), HasSubstr("the kernel is closer"));
    for (const char* noisy : {"race", "atomic_order"})
        EXPECT_THAT(select(run.table("attribution.csv"), {{"kernel", noisy}, {"verdict", "changes_result"}}),
                    ::testing::IsEmpty());
}

TEST_P(Diagnoses, SubtlerFaultsAreFoundAndHealthyKernelsLeftAlone) {
    const std::string twice = "reference = { output = 'y', expr = '2 * x' }";
    const SweepRun run = sweep(
        R"(
__global__ void zero_times_garbage(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x] + (x[0] - x[0]) * y[threadIdx.x]; }
__global__ void reads_past_the_end(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x + 1]; }
__global__ void honest_nans(const float* x, float* y) { y[threadIdx.x] = sqrtf(x[threadIdx.x] - 1.5f); }
__global__ void merely_wrong(const float* x, float* y) { y[threadIdx.x] = 3 * x[threadIdx.x]; }
__global__ void counts(const float* x, int* y) { atomicAdd(y + (x[threadIdx.x] > 0), 1); }
__global__ void minus_ones(int* y) { if (threadIdx.x != 5) y[threadIdx.x] = -1; }
__global__ void transposed(const float* a, const float* x, float* y) {
    float sum = 0;
    for (int j = 0; j < 5; ++j) sum += a[j * 3 + threadIdx.x] * x[j];
    y[threadIdx.x] = sum;
})",
        "variants = ['']\n" + kernel_table("zero_times_garbage", twice) + kernel_table("reads_past_the_end") +
            kernel_table("honest_nans", "reference = { output = 'y', expr = 'sqrt(x - 1.5)' }") +
            kernel_table("merely_wrong", twice) + R"toml(
[[kernel]]
name = "counts"
source = "k.cu"
grid = 8
block = 64
args = [{ name = "x", type = "f32", shape = 64, init = "uniform(-1, 1)" }, { name = "y", type = "i32", values = [0, 0], role = "inout" }]
[[kernel]]
name = "minus_ones"
source = "k.cu"
grid = 1
block = 8
args = [{ name = "y", type = "i32", shape = 8, role = "out" }]
[[kernel]]
name = "transposed"
source = "k.cu"
grid = 1
block = 3
args = [
  { name = "a", type = "f32", shape = [3, 5], init = "uniform(-1, 1)" },
  { name = "x", type = "f32", shape = 5, init = "uniform(-1, 1)" },
  { name = "y", type = "f32", shape = 3, role = "out" },
]
reference = { op = "gemv", a = "a", x = "x", y = "y" }
libraries = ["serial"]
)toml");
    EXPECT_THAT(causes_in(run), ::testing::UnorderedElementsAre(
                                    Pair("zero_times_garbage", "reads_uninitialised"),
                                    Pair("reads_past_the_end", "out_of_bounds"),
                                    Pair("minus_ones", "unwritten_output"), Pair("transposed", "layout")));
    EXPECT_THAT(only(run.table("diagnoses.csv"), {{"cause", "layout"}}).at("advice"),
                HasSubstr("set layout = \"col\" on 'a';"));
    EXPECT_THAT(only(run.table("diagnoses.csv"), {{"cause", "unwritten_output"}}).at("evidence"),
                HasSubstr("1 of the 8"));
    EXPECT_THAT(flagsweep({"explain", run.folder(), "--all"}).out,
                HasSubstr("merely_wrong: y is off already under the baseline"));
}

TEST_P(Diagnoses, ABugInALaterVariantIsFound) {
    const SweepRun run = sweep(
        "__global__ void k(const float* x, float* y) { if (threadIdx.x < COUNT) y[threadIdx.x] = "
        "x[threadIdx.x]; }",
        "variants = ['-DCOUNT=64', '-DCOUNT=60']\n" + kernel_table("k"));
    EXPECT_EQ(only(run.table("diagnoses.csv"), {{"cause", "unwritten_output"}}).at("variant"), "DCOUNT=60");
}

ON_BOTH_BACKENDS(Diagnoses);

}  // namespace
}  // namespace flagsweep::test
