#include "cli/sample_kernels.hpp"
#include "support/product.hpp"
#include "toolchain/source/unset_variables.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Trace : public ::testing::Test {
protected:
    Finished trace(const std::filesystem::path& config, std::vector<std::string> options = {}) const {
        options.insert(options.begin(), {"trace", config, "--out", folder.path()});
        return flagsweep(options);
    }
    Finished trace_source(const std::string& source, const std::vector<std::string>& options = {}) const {
        folder.write("k.cu", source);
        return trace(folder.write("k.toml", kernel_table("k")), options);
    }
    std::vector<Record> table() const { return read_csv(folder.path() / "trace.csv"); }
    Record line(int number) const { return only(table(), {{"line", std::to_string(number)}}); }

    ScratchFolder folder;
};

TEST_F(Trace, SharesFollowTheSquaresOfWhatEachLineRoundsAway) {
    const Finished finished = trace_source(R"(__global__ void k(const float* x, float* y) {
    float coarse = x[threadIdx.x] + 8192;
    float finer = x[63 - threadIdx.x] + 4096;
    y[threadIdx.x] = (coarse - 8192) + (finer - 4096);
})");
    ASSERT_EQ(finished.status, 0) << finished.err;
    // One has twice the other's ulp, and the last line is exact.
    EXPECT_NEAR(number(line(2), "error_share"), 0.8, 0.08);
    EXPECT_NEAR(number(line(2), "error_share") + number(line(3), "error_share"), 1, 1e-9);
    EXPECT_NEAR(number(line(4), "bits_lost"), 11, 1.5);
    EXPECT_THAT(finished.out, ContainsRegex("2 +[0-9]+% +(█){7,9} .*float coarse"));
    EXPECT_TRUE(std::filesystem::exists(folder.path() / "report.html"));
}

TEST_F(Trace, TheFirstNanIsTracedToItsBirth) {
    ASSERT_EQ(trace(project_path("tests/cases/bugs/masked_nan/case.toml"), {"--kernel", "bug"}).status, 0);
    const Record birth = only(table(), {{"first_nonfinite", "true"}});
    EXPECT_THAT(birth.at("source"), HasSubstr("culprit"));
    EXPECT_THAT(birth.at("example"), HasSubstr("-inf - -inf gives NaN in f32, in thread (5, 0, 0)"));
}

TEST_F(Trace, AVariantsApproximationGetsItsShareAndOtherVariantsKeepTheirLines) {
    const std::string source = R"(__global__ void k(const float* x, float* y) {
    float small = sinf(x[threadIdx.x] / 1024);
    y[threadIdx.x] = small + small * small;
})";
    ASSERT_EQ(trace_source(source).status, 0);
    const double precise = number(line(2), "rel_l2_err");
    ASSERT_EQ(trace_source(source, {"--variant", "use_fast_math"}).status, 0);
    const Record fast = only(table(), {{"line", "2"}, {"variant", "use_fast_math"}});
    EXPECT_GT(number(fast, "error_share"), 0.99);
    EXPECT_GT(number(fast, "rel_l2_err"), 100 * precise);
    EXPECT_EQ(number(only(table(), {{"line", "2"}, {"variant", "default"}}), "rel_l2_err"), precise);
}

TEST_F(Trace, ABugOrAFailureIsToldAndNotTracedInSilence) {
    EXPECT_THAT(
        trace_source("__global__ void k(const float* x, float* y) { y[0] = x[threadIdx.x] / 3; }").out,
        HasSubstr("has a bug, which its true values share. race"));
    const Finished stray =
        trace_source("__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[64]; }");
    EXPECT_EQ(stray.status, 1);
    EXPECT_THAT(stray.out, HasSubstr("cannot be traced"));
}

TEST(UnsetVariables, AreThoseReadOnTheLineWhoseLatestDeclarationHasNoValue) {
    const std::string text = R"(void f(float given) {
    float a, b = 1, c[4];
    __shared__ float tile[4];
    const float* p;
    a = b;
    given = a + b + c[1] + tile[0] + *p + given + other.a;
    for (float a = 0;;) given += a;
})";
    EXPECT_THAT(variables_declared_unset(text, 5), IsEmpty());
    EXPECT_THAT(variables_declared_unset(text, 6), ElementsAre("a", "c", "p"));
    EXPECT_THAT(variables_declared_unset(text, 7), IsEmpty());
}

}  // namespace
}  // namespace flagsweep::test
