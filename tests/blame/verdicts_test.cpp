#include "blame_run.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class BlameVerdicts : public BlameTest {
protected:
    const std::string sine = kernel("y[i] = 2 + sinf(a);");
    const std::string large = "uniform(5e4, 1e5)";
    const std::string reference = "reference = { output = 'y', expr = '2 + sin(a)' }\n";
};
ON_BOTH_BACKENDS(BlameVerdicts);

TEST_P(BlameVerdicts, EachCaseHasItsOwnAnswer) {
    files.write("k.cu", sine);
    const auto path = files.write(
        "k.toml",
        config("", "uniform(0, top)", reference + "params = { top = [2] }\ntolerance = { max_ulp = 16 }"));
    const BlameRun run = blame_config(path, {"--variant=--use_fast_math", "--set", "top=1,100000"});
    EXPECT_EQ(run.finished.status, 0);
    EXPECT_THAT(run.finished.out,
                HasSubstr("top=1, use_fast_math: nothing to blame: the variant already meets"));
    ASSERT_THAT(run.culprits(), ElementsAre("k.cu:2 fast_intrinsics"));
    EXPECT_THAT(run.rows[0].at("case"), HasSubstr("top=100000"));
}

TEST_P(BlameVerdicts, ABaselineBeyondToleranceSetsTheGoalItself) {
    const BlameRun run =
        blame(sine, config("", large, reference + "tolerance = { max_ulp = 0.01 }"), "use_fast_math");
    EXPECT_THAT(run.finished.out,
                HasSubstr("note: the baseline itself misses the tolerance (max_ulp of y is "));
    EXPECT_THAT(run.culprits(), ElementsAre("k.cu:2 fast_intrinsics"));
}

TEST_P(BlameVerdicts, OtherOptionsAreNamedAndNoLineIs) {
    const std::string source = kernel("#ifdef ROUGH\na += 1;\n#endif\ny[i] = a / b;");
    const BlameRun alone = blame(source, config("", large), "-DROUGH");
    EXPECT_EQ(alone.finished.status, 1);
    EXPECT_THAT(alone.finished.out, HasSubstr("it differs by -DROUGH, which cannot be set line by line"));
    const BlameRun together = blame(source, config("", large), "-DROUGH -prec-div=false");
    EXPECT_EQ(together.finished.status, 1);
    EXPECT_THAT(together.finished.out,
                AllOf(HasSubstr("the likely cause is -DROUGH"),
                      HasSubstr("the all-precise mix does not reproduce the baseline bit for bit in y")));
    EXPECT_THAT(together.rows, IsEmpty());
}

TEST_P(BlameVerdicts, PtxasOptionsReachEveryMix) {
    const BlameRun run =
        blame(kernel("y[i] = a / b;\nz[i] = a * a - b * b;"),
              config("", "uniform(1, 2)", "options = ['-Xptxas', '--fmad=false']"), "prec-div=false");
    ASSERT_THAT(run.culprits(), ElementsAre("k.cu:2 prec_div"));
    EXPECT_EQ(run.rows[0].at("mixes_reproduce"), "true");
}

TEST_P(BlameVerdicts, ACallThatMixesCannotSwitchIsAdmitted) {
    const BlameRun run = blame(kernel("float (*function)(float) = sinf;\ny[i] = function(a);"),
                               config("", large), "use_fast_math");
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_THAT(run.finished.out, AllOf(HasSubstr("the all-fast mix meets the goal"),
                                        HasSubstr("the all-fast mix does not reproduce the variant")));
}

TEST_P(BlameVerdicts, ANondeterministicKernelNeedsATolerance) {
    files.write("k.cu", R"(extern "C" __global__ void k(const float* x, float* sum) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float wave = sinf(x[i]);
    atomicAdd(sum + i % 64, wave * wave);
})");
    const std::string noisy = R"x([[kernel]]
name = "k"
source = "k.cu"
grid = 64
block = 128
args = [{ name = "x", type = "f32", shape = 8192, init = "uniform(5e5, 1e6)" },
        { name = "sum", type = "f32", shape = 64, role = "inout", init = "0" }]
)x";
    const BlameRun by_bits = blame_config(files.write("k.toml", noisy), {"--variant", "use_fast_math"});
    EXPECT_EQ(by_bits.finished.status, 1);
    EXPECT_THAT(by_bits.finished.out, HasSubstr("sum is left out: it differs from run to run"));
    const BlameRun run = blame_config(files.write("k.toml", noisy + "tolerance = { diff_max_ulp = 100 }"),
                                      {"--variant", "use_fast_math"});
    EXPECT_THAT(run.finished.out,
                AllOf(HasSubstr("mixes cannot be checked bit for bit"), HasSubstr("(the worst of 6 runs)")));
    ASSERT_THAT(run.culprits(), ElementsAre("k.cu:3 fast_intrinsics"));
    EXPECT_EQ(run.rows[0].at("mixes_reproduce"), "");
}

TEST_P(BlameVerdicts, AWrongBaselineHasItsLinesNamed) {
    for (const std::string tolerance :
         {"tolerance = { max_ulp = 16 }", "tolerance = { max_ulp = 0.01 }", ""}) {
        const BlameRun run = blame(kernel("z[i] = a / b;\ny[i] = 2 + sinf(a);"),
                                   config("-use_fast_math", large,
                                          "reference = [{ output = 'y', expr = '2 + sin(a)' }, "
                                          "{ output = 'z', expr = 'a / b' }]\n" +
                                              tolerance),
                                   "-fmad=true");
        EXPECT_EQ(run.finished.status, 0);
        EXPECT_THAT(run.finished.out,
                    AllOf(HasSubstr("the variant is closer to the reference than the baseline"),
                          HasSubstr("is the baseline with")));
        ASSERT_THAT(run.culprits(), ::testing::Contains("k.cu:3 fast_intrinsics")) << tolerance;
        EXPECT_EQ(run.rows[0].at("better"), "variant");
        EXPECT_EQ(run.rows[0].at("mixes_reproduce"), "true");
        EXPECT_GT(number(run.rows[0], "baseline_max_ulp"), 1000);
        EXPECT_LT(number(run.rows[0], "mixed_max_ulp"), 16);
    }
}

TEST_P(BlameVerdicts, AVariantsLastBitsDoNotHideAWrongBaseline) {
    const BlameRun run =
        blame(kernel("z[i] = a / b;\ny[i] = 2 + sinf(a);"),
              config("-use_fast_math -prec-div=true", large,
                     "reference = [{ output = 'y', expr = '2 + sin(a)' }, { output = 'z', expr = 'a / b' }]"),
              "-prec-div=false");
    ASSERT_THAT(run.culprits(), ElementsAre("k.cu:3 fast_intrinsics"));
    EXPECT_EQ(run.rows[0].at("better"), "variant");
}

TEST_P(BlameVerdicts, ARaceIsNamedAndGetsNoAllClear) {
    const BlameRun run = blame(kernel("z[i] = a;\ny[i] = z[255 - i];"),
                               config("", large, "reference = { op = 'promote' }"), "use_fast_math");
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_THAT(run.finished.out,
                AllOf(HasSubstr("race: "), HasSubstr("k.cu:3"), Not(HasSubstr("nothing to blame"))));
}

TEST_P(BlameVerdicts, TheTableKeepsWhatOtherSearchesFound) {
    files.write("k.cu", kernel("y[i] = a / b;  /* #1; \"x\" */\nz[i] = a * a - b;"));
    std::string text = config("", "uniform(1, 2)");
    text += text.substr(text.find("[[kernel]]"));
    const auto path =
        files.write("k.toml", text.replace(text.rfind("name = \"k\""), 10, "name = 'other'\nentry = 'k'"));
    const Record first = blame_config(path, {"--kernel", "k", "--variant", "prec-div=false"}).rows.at(0);
    blame_config(path, {"--kernel", "other", "--variant", "prec-div=false"});
    for (int time = 0; time < 2; ++time) {
        const BlameRun run = blame_config(path, {"--kernel", "k", "--variant", "fmad=false"});
        ASSERT_THAT(run.culprits(), ElementsAre("k.cu:2 prec_div", "k.cu:2 prec_div", "k.cu:3 fmad"));
        EXPECT_EQ(run.rows[0], first);
    }
    files.write("k.cu", kernel("y[i] = c;"));
    EXPECT_EQ(blame_config(path, {"--kernel", "k", "--variant", "fmad=false"}).rows.size(), 3);
    files.write("k.cu", kernel("y[i] = a;"));
    EXPECT_EQ(blame_config(path, {"--kernel", "k", "--variant", "fmad=false"}).rows.size(), 2);
}

TEST_P(BlameVerdicts, AKernelThatDoesNotCompileGivesItsError) {
    const BlameRun run = blame(kernel("y[i] = sinf(c);"), config("", large), "use_fast_math");
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_THAT(run.finished.out, AllOf(HasSubstr("compile_error"), HasSubstr("k.cu:2"), HasSubstr("\"c\"")));
}

TEST_P(BlameVerdicts, BadUsageIsRefused) {
    const auto wave = project_path("tests/cases/blame/wave.toml");
    const auto refusal = [&](const std::vector<std::string>& options) {
        const BlameRun run = blame_config(wave, options);
        EXPECT_EQ(run.finished.status, 2);
        return run.finished.err;
    };
    EXPECT_THAT(refusal({"--variant", "use_fast_mth"}), HasSubstr("did you mean 'use_fast_math'?"));
    EXPECT_THAT(refusal({"--variant", "default"}), HasSubstr("'default' is the baseline"));
    EXPECT_THAT(refusal({"--kernel", "wav", "--variant", "ftz=true"}), HasSubstr("did you mean 'wave'?"));
    EXPECT_THAT(refusal({}), HasSubstr("--variant is required"));
}

}  // namespace
}  // namespace flagsweep::test
