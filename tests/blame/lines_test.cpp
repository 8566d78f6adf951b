#include <fmt/core.h>

#include "base/files.hpp"
#include "blame_run.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class BlamedLines : public BlameTest {
protected:
    /// Also requires that the extreme mixes reproduced the real variants.
    static std::vector<std::string> found_in(const BlameRun& run) {
        EXPECT_EQ(run.finished.status, 0) << run.finished.out << run.finished.err;
        for (const Record& row : run.rows) EXPECT_EQ(row.at("mixes_reproduce"), "true") << run.finished.out;
        return run.culprits();
    }
};
ON_BOTH_BACKENDS(BlamedLines);

TEST_P(BlamedLines, TheMarkedLineAloneAndAnEditThatGivesTheMixedProgram) {
    const auto wave = project_path("tests/cases/blame/wave.toml");
    const BlameRun run = blame_config(wave, {"--kernel", "wave", "--variant", "use_fast_math"});
    ASSERT_THAT(found_in(run), ElementsAre("wave.cu:6 fast_intrinsics"));
    const Record& row = run.rows[0];
    EXPECT_EQ(row.at("source"), "float phase = sinf(t[i]);  // to blame: t is large");
    EXPECT_LE(number(row, "max_ulp"), 16);
    EXPECT_GT(number(row, "variant_max_ulp"), 1000);
    EXPECT_EQ(row.at("time_us").empty(), GetParam() == "emulator");
    EXPECT_THAT(run.finished.out,
                HasSubstr("  wave.cu:6: keep it as it is, and compile without -use_fast_math\n"
                          "  wave.cu:4: write __expf for expf\n"
                          "  wave.cu:7: write __fdividef(a, b) for a / b\n"
                          "  compile with -prec-div=false -prec-sqrt=false -ftz=true\n"));

    const std::string source = read_file(project_path("tests/cases/blame/wave.cu"));
    files.write("wave.cu", replace_all(replace_all(source, "expf", "__expf"), "damping / spread",
                                       "__fdividef(damping, spread)"));
    const SweepRun edited(files.write("wave.toml", replace_all(read_file(wave), "-use_fast_math",
                                                               "-prec-div=false -prec-sqrt=false -ftz=true")),
                          GetParam());
    EXPECT_EQ(edited.rows.at(1).at("rel_l2_err"), row.at("mixed_rel_l2_err"));
}

TEST_P(BlamedLines, ADivisionByAHugeNumber) {
    const BlameRun run =
        blame(kernel("float harmless = b / 3;\n"
                     "float ratio = (a * 0.5f) / a;\n"
                     "y[i] = ratio + harmless;"),
              config("", "uniform(1e38, 3e38)",
                     "reference = { output = 'y', expr = '0.5 + b / 3' }\ntolerance = { max_ulp = 4 }"),
              "-use_fast_math");
    ASSERT_THAT(found_in(run), ElementsAre("k.cu:3 prec_div"));
    EXPECT_EQ(run.rows[0].at("edit"), "write __fdiv_rn(a, b) for a / b");
    EXPECT_THAT(run.finished.out, HasSubstr("  compile with -use_fast_math\n"));
}

TEST_P(BlamedLines, ARootThatCancelsInADeviceFunctionOfAHeader) {
    files.write("gap.cuh",
                "#pragma once\n"
                "__device__ inline float gap(float x) {\n"
                "    float root = sqrtf(x);\n"
                "    return root - 1;\n"
                "}\n");
    const BlameRun run =
        blame("#include \"gap.cuh\"\n" + kernel("y[i] = gap(a);\nz[i] = sqrtf(b);"),
              config("", "uniform(1.01, 1.02)", "tolerance = { diff_max_ulp = 4 }"), "prec-sqrt=false");
    ASSERT_THAT(found_in(run), ElementsAre("gap.cuh:3 prec_sqrt"));
    EXPECT_EQ(run.rows[0].at("source"), "float root = sqrtf(x);");
}

TEST_P(BlamedLines, BothLinesThatASubnormalPassesThrough) {
    const BlameRun run =
        blame("__device__ __noinline__ float shrink(float x) { return x * 1e-30f; }\n" +
                  kernel("float tiny = shrink(a);\nfloat other = b * b;\nfloat back = tiny * 1e30f;\n"
                         "y[i] = back * other;"),
              config("", "uniform(1e-10, 2e-10)"), "ftz=true");
    EXPECT_THAT(found_in(run), UnorderedElementsAre("k.cu:1 ftz", "k.cu:5 ftz"));
    EXPECT_THAT(run.finished.out, HasSubstr("No smaller set"));
}

TEST_P(BlamedLines, FusingInEitherDirectionButNotAnExplicitFma) {
    const std::string source = kernel(
        "float square = __fmul_rn(a, a);\n"
        "z[i] = fmaf(a, b, -1.0f) + sinf(b);\n"
        "y[i] = a * a - square;");
    const BlameRun unfused = blame(source, config("", "uniform(1, 2)"), "-fmad=false");
    ASSERT_THAT(found_in(unfused), ElementsAre("k.cu:4 fmad"));
    EXPECT_THAT(unfused.rows[0].at("edit"), HasSubstr("fmaf"));
    const BlameRun fused = blame(source, config("-fmad=false", "uniform(1, 2)"), "default");
    ASSERT_THAT(found_in(fused), ElementsAre("k.cu:4 fmad"));
    EXPECT_THAT(fused.rows[0].at("edit"), HasSubstr("__fmul_rn"));
}

TEST_P(BlamedLines, TwoCulpritsInTwoOutputsWorstFirst) {
    const BlameRun run =
        blame("#include <cmath>\n" + kernel("y[i] = 2 + std::cos(a);\n"
                                            "float harmless = exp(b) * (float)exp(0.0 * b);\n"
                                            "z[i] = harmless + sinf(a * 64);"),
              config("", "uniform(1000, 2000)",
                     "reference = [{ output = 'y', expr = '2 + cos(a)' },"
                     " { output = 'z', expr = 'exp(b) + sin(a * 64)' }]\n"
                     "tolerance = { atol = 1e-5, rtol = 0, max_abs_err = 1e-5 }"),
              "use_fast_math");
    ASSERT_THAT(found_in(run), ElementsAre("k.cu:5 fast_intrinsics", "k.cu:3 fast_intrinsics"));
    EXPECT_EQ(run.rows[0].at("output"), "z");
    EXPECT_EQ(run.rows[1].at("output"), "y");
    EXPECT_THAT(run.finished.out, HasSubstr("k.cu:4: write __expf for exp of a float"));
}

TEST_P(BlamedLines, ADivisionThatIsHoistedOutOfItsLoop) {
    const BlameRun run = blame(kernel("float sum = 0;\n"
                                      "for (int step = 0; step < i; ++step) {\n"
                                      "    float rate = a / b;\n"
                                      "    sum += bs[step] * rate;\n"
                                      "}\n"
                                      "y[i] = sum;"),
                               config("", "uniform(1, 2)"), "prec-div=false");
    ASSERT_THAT(found_in(run), ElementsAre("k.cu:4 prec_div"));
    EXPECT_EQ(run.rows[0].at("line_inferred"), "false");
}

TEST_P(BlamedLines, OneLineOfTwoHundredInAboutEightBuilds) {
    std::string body = "float sum = 0;\n";
    for (int line = 3; line < 203; ++line) {
        const char* terms[] = {"expf(-b * {}e-2f)", "b / (b + {})", "sqrtf(b + {}) * 0.1f", "b * {}e-2f"};
        body +=
            fmt::format("sum += {};\n",
                        line == 137 ? "sinf(a)" : replace_all(terms[line % 4], "{}", std::to_string(line)));
    }
    const BlameRun run =
        blame(kernel(body + "y[i] = sum;"),
              config("", "uniform(5e5, 1e6)", "tolerance = { diff_max_ulp = 32 }"), "use_fast_math");
    ASSERT_THAT(found_in(run), ElementsAre("k.cu:137 fast_intrinsics"));
    EXPECT_LE(number(run.rows[0], "mixes_run"), 14);
}

TEST_P(BlamedLines, MixesReproduceTheMathLibraryOnSpecialValues) {
    const std::string source = kernel(
        "y[i] = a / b;\n"
        "float terms[] = {1 / sqrtf(a), logf(a), tanhf(a), pow(a, b), hypotf(a, a), atan2f(a, b), a * b - "
        "a,\n"
        "                 __frcp_rn(a), fminf(a, b), floorf(a), (float)((double)a * b + a), b / a};\n"
        "unsigned bits = 0;\n"
        "for (float term : terms) bits = bits * 31 + (term == term ? __float_as_uint(term) : 0);\n"
        "z[i] = bits >> 8 ^ bits & 255;");
    // Only `y` has a goal that the variant misses, which keeps the search short.
    const BlameRun run =
        blame(source,
              config("-fmad=false", "i % 2 == 0 ? special() : log_uniform(1e-40, 1e38)",
                     "reference = [{ output = 'y', expr = 'a / b' }, { output = 'z', expr = '1e30' }]"),
              "use_fast_math");
    EXPECT_THAT(found_in(run), ElementsAre(HasSubstr("k.cu:2 ")));
}

}  // namespace
}  // namespace flagsweep::test
