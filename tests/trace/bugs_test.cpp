#include <regex>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "cli/sample_kernels.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// "kernel: cause at line"
using Verdicts = std::set<std::string>;

Verdicts verdicts_in(const SweepRun& run) {
    Verdicts found;
    for (const Record& row : run.table("diagnoses.csv"))
        found.insert(row.at("kernel") + ": " + row.at("cause") + " at " + row.at("line"));
    return found;
}

/// What each line's comment says, if it matches `mark`, through `format` as for std::regex_replace.
Verdicts verdicts_marked_in(const std::filesystem::path& source, const char* mark,
                            const std::string& format) {
    Verdicts marked;
    std::istringstream text(read_file(source));
    int number = 1;
    for (std::string line; std::getline(text, line); ++number)
        if (std::smatch match; std::regex_search(line, match, std::regex(mark)))
            marked.insert(match.format(format) + " at " + std::to_string(number));
    return marked;
}

using Bugs = OnBackend;

TEST_P(Bugs, EachKindIsNamedAtItsLineAndItsTwinIsLeftAlone) {
    const std::map<std::string, std::string> causes{
        {"cancellation", "cancellation"},       {"float_in_double", "narrowing"},
        {"half_accumulation", "absorption"},    {"half_overflow", "nonfinite"},
        {"index_overflow", "integer_overflow"}, {"masked_nan", "nonfinite"},
        {"missing_fence", "missing_fence"},     {"negative_to_unsigned", "conversion_range"},
        {"odd_block_tree", "lost_value"},       {"restrict_alias", "restrict_alias"},
        {"shuffle_mask", "shuffle_mask"},       {"stalled_sum", "absorption"}};
    for (const auto& [name, cause] : causes) {
        const auto folder = project_path("tests/cases/bugs") / name;
        const SweepRun run(folder / "case.toml", GetParam(), {"--fail-on-bugs"});
        EXPECT_EQ(verdicts_in(run), verdicts_marked_in(folder / "case.cu", "// culprit", "bug: " + cause))
            << name;
        EXPECT_EQ(run.finished.status, 1) << name;
    }
}

TEST_P(Bugs, OtherFormsOfEachKindAreNamedToo) {
    const SweepRun run(project_path("tests/cases/siblings/harmed.toml"), GetParam());
    EXPECT_EQ(verdicts_in(run),
              verdicts_marked_in(project_path("tests/cases/siblings/harmed.cu"), R"(// (\w+: \w+)$)", "$1"));
}

TEST_P(Bugs, WhatOnlyLooksLikeOneRaisesNoAlarm) {
    const SweepRun run(project_path("tests/cases/siblings/sound.toml"), GetParam());
    EXPECT_THAT(verdicts_in(run), IsEmpty());
    EXPECT_EQ(run.finished.status, 0);
    EXPECT_THAT(flagsweep({"explain", run.folder()}).out, ContainsRegex("covered\\s+every\\s+block"));
}

TEST_P(Bugs, ALossOfDigitsThatTheToleranceAcceptsIsNone) {
    const std::string source = R"(
__global__ void k(const float* x, float* y) { y[threadIdx.x] = (x[threadIdx.x] + 65536) - 65536; })";
    const std::string config =
        "variants = ['']\n" + kernel_table("k", "reference = { output = 'y', expr = 'x' }");
    EXPECT_THAT(verdicts_in(sweep(source, config + "tolerance = { rel_l2_err = 1e-5 }")),
                ElementsAre("k: cancellation at 2"));
    EXPECT_THAT(verdicts_in(sweep(source, config + "tolerance = { rel_l2_err = 1e-2 }")), IsEmpty());
}

TEST_P(Bugs, ASmallLossCountsOnlyIfItBreaksTheTolerance) {
    const std::string source = R"(
__global__ void k(const float* x, float* y) { y[threadIdx.x] = (x[threadIdx.x] + 16384) - 16384; })";
    const std::string config =
        "variants = ['']\n" + kernel_table("k", "reference = { output = 'y', expr = 'x' }");
    EXPECT_THAT(verdicts_in(sweep(source, config)), IsEmpty());
    EXPECT_THAT(verdicts_in(sweep(source, config + "tolerance = { rel_l2_err = 1e-5 }")),
                ElementsAre("k: cancellation at 2"));
}

TEST_P(Bugs, ARaceIsFoundInALargeLaunchThatMeetsItsReference) {
    const SweepRun run = sweep(R"(__global__ void k(const float* x, float* y) {
    __shared__ float slot;
    float sum = 0;
    for (int step = 0; step < 2; ++step) {
        if (threadIdx.x == 0) slot = x[step];
        __syncthreads();
        sum += slot;
    }
    y[blockIdx.x * 64 + threadIdx.x] = sum;
})",
                               R"(variants = [""]
[[kernel]]
name = "k"
source = "k.cu"
grid = 4096
block = 64
args = [{ name = "x", type = "f32", values = [1, 1.0000001] }, { name = "y", type = "f32", shape = 262144, role = "out" }]
reference = { output = "y", expr = "2" }
)");
    EXPECT_THAT(verdicts_in(run), ElementsAre("k: race at 5"));
}

TEST_P(Bugs, RacesAndUnsetReadsGetTheirOwnCureAndNoEcho) {
    const SweepRun run =
        sweep(R"(
__global__ void copies_too_early(const float* x, float* y) {
    __shared__ float tile[64];
    tile[threadIdx.x] = x[threadIdx.x];
    y[threadIdx.x] = tile[63 - threadIdx.x];
}
__global__ void bytes(const float* x, float* y) { y[threadIdx.x] = 0; __syncthreads(); ((char*)y)[threadIdx.x % 32] = threadIdx.x; }
__global__ void shorts(const float* x, float* y) { y[threadIdx.x] = 0; __syncthreads(); ((short*)y)[threadIdx.x % 32] = threadIdx.x; }
__global__ void unset(const float* x, float* y) {
    float last;
    for (int step = 0; step < x[0] - 5; ++step) last = expf(x[step]);
    y[threadIdx.x] = last;
}
__global__ void blocks(float* y) { if (threadIdx.x == 0) *y += blockIdx.x + 1; })",
              "variants = ['']\n" + kernel_table("copies_too_early") + kernel_table("bytes") +
                  kernel_table("shorts") + kernel_table("unset") + R"(
[[kernel]]
name = "blocks"
source = "k.cu"
grid = 8
block = 32
args = [{ name = "y", type = "f32", values = [0], role = "inout" }]
)");
    ASSERT_THAT(verdicts_in(run),
                ElementsAre("blocks: race at 14", "bytes: race at 7", "copies_too_early: race at 4",
                            "shorts: race at 8", "unset: reads_uninitialised at 12"));
    const std::vector<Record> found = run.table("diagnoses.csv");
    EXPECT_THAT(only(found, {{"kernel", "blocks"}}).at("advice"), Not(HasSubstr("__syncthreads")));
    EXPECT_THAT(only(found, {{"kernel", "unset"}}).at("evidence"),
                HasSubstr("'last' is declared without a value"));
    EXPECT_THAT(only(found, {{"kernel", "unset"}}).at("advice"), Not(HasSubstr("inout")));
}

TEST_P(Bugs, TheAnswerSaysHowMuchWasSearched) {
    const SweepRun run =
        sweep("__global__ void k(float* y) { y[blockIdx.x * 256 + threadIdx.x] = sinf(threadIdx.x); }",
              R"(variants = [""]
run = { diagnosis_budget_s = 0.002 }
[[kernel]]
name = "k"
source = "k.cu"
grid = 8192
block = 256
args = [{ name = "y", type = "f32", shape = 2097152, role = "out" }]
)");
    EXPECT_THAT(run.finished.out, ContainsRegex("covered\\s+[0-9]+\\s+of\\s+8192\\s+blocks"));
}

ON_BOTH_BACKENDS(Bugs);

}  // namespace
}  // namespace flagsweep::test
