#include <fmt/format.h>

#include <cmath>
#include <regex>

#include "cli/sample_kernels.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const std::string promote = "reference = { op = 'promote' }\n";

/// The output with its wrapped lines joined again.
std::string unwrapped(const std::string& text) { return std::regex_replace(text, std::regex("\n +"), " "); }

class Answers : public OnBackend {
protected:
    /// A kernel `k` of one block, whose body sees its thread's `i`.
    SweepRun run_of(const std::string& parameters, const std::string& body, int threads,
                    const std::string& variants, const std::string& arguments, const std::string& more,
                    const std::vector<std::string>& options = {}) const {
        return sweep(fmt::format("__global__ void k({}) {{\n int i = threadIdx.x;\n{}\n}}", parameters, body),
                     fmt::format("variants = [{}]\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock "
                                 "= {}\nargs = [{}]\n{}",
                                 variants, threads, arguments, more),
                     options);
    }

    /// y = f(x), on 64 threads.
    SweepRun map(const std::string& formula, const std::string& init, const std::string& variants,
                 const std::string& more) const {
        return run_of("const float* x, float* y", "y[i] = " + formula + ";", 64, variants,
                      "{ name = 'x', type = 'f32', shape = 64, init = '" + init +
                          "' }, { name = 'y', type = 'f32', shape = 64, role = 'out' }",
                      more);
    }

    static std::string verdict(const SweepRun& run, const std::string& variant) {
        return only(run.table("summary.csv"), {{"variant", variant}}).at("verdict");
    }
};

TEST_P(Answers, FastMathComesFirstThoughAnotherFlagIsIsolated) {
    const SweepRun run = map("sinf(x[i]) * x[i] + 0.3f", "uniform(0, 2000)",
                             "'', '-fmad=false', '-prec-sqrt=false', '-use_fast_math'",
                             promote + "tolerance = { rel_l2_err = 1e-6 }");
    for (const std::string& text : {run.finished.out, flagsweep({"explain", run.folder()}).out}) {
        EXPECT_THAT(unwrapped(text),
                    AllOf(StartsWith("k: use_fast_math fails: rel_l2_err is"),
                          HasSubstr("fmad=false is within tolerance"),
                          HasSubstr("Safe flags: fmad=false and prec-sqrt=false, each alone"),
                          HasSubstr("worst first\nk: y changes with use_fast_math")));
        EXPECT_EQ(text.find("Fastest") != std::string::npos, GetParam() == "gpu");
    }
    EXPECT_EQ(verdict(run, "use_fast_math"), "out_of_tolerance");
    EXPECT_EQ(verdict(run, "fmad=false"), "within_tolerance");
    EXPECT_EQ(verdict(run, "prec-sqrt=false"), "same_bits");
    for (const Record& row : run.rows)
        EXPECT_DOUBLE_EQ(number(row, "tolerance_used"), number(row, "rel_l2_err") / 1e-6);
}

TEST_P(Answers, TheVariantWithTheUsersBitsComesFirst) {
    std::string file;
    for (int i = 0; i < 64; ++i)
        file += fmt::format("{:.9g}\n", (static_cast<float>(i) * 1.1f + 0.3f) / 7.0f);
    files.write("cpu.csv", file);
    const SweepRun run = map("(x[i] * 1.1f + 0.3f) / 7.0f", "i", "'', '-prec-div=false', '-fmad=false'",
                             "reference = { output = 'y', file = 'cpu.csv' }");
    EXPECT_THAT(run.finished.out,
                StartsWith(fmt::format(
                    "k: fmad=false gives exactly the bits of cpu.csv; default differs in {} of 64 values.\n",
                    run.row({{"variant", "fmad=false"}}).at("diff_count"))));
    EXPECT_THAT(flagsweep({"explain", run.folder()}).out, HasSubstr("To set fmad=false"));
}

TEST_P(Answers, TheSerialLoopsBitsAreNamed) {
    const SweepRun run = run_of(
        "const float* a, const float* x, float* y",
        "float s = 0; for (int j = 0; j < 40; ++j) s += a[i * 40 + j] * x[j]; y[i] = s;", 8,
        "'', '-fmad=false'",
        "{ name = 'a', type = 'f32', shape = [8, 40], init = 'uniform(-1, 1)' }, { name = 'x', type = 'f32', "
        "shape = 40, init = 'uniform(-1, 1)' }, { name = 'y', type = 'f32', shape = 8, role = 'out' }",
        "reference = { op = 'gemv', a = 'a', x = 'x', y = 'y' }\nlibraries = ['serial']");
    EXPECT_THAT(run.finished.out,
                StartsWith("k: fmad=false gives exactly the bits of the CPU's serial loop"));
}

TEST_P(Answers, WithoutAReferenceEachOutputIsJudgedByItsDistanceFromTheBaseline) {
    const auto chaos = [&](const std::string& own, const std::string& shared) {
        return run_of("double* calm, double* wild",
                      "double v = (i + 1) / 70.0; calm[i] = v * v + 0.1; for (int s = 0; s < 200; ++s) v = 1 "
                      "- 1.99 * v * v; wild[i] = v;",
                      64, "'', '-fmad=false'",
                      "{ name = 'calm', type = 'f64', shape = 64, role = 'out' }, { name = 'wild', type = "
                      "'f64', shape = 64, role = 'out'" +
                          own + " }",
                      shared);
    };
    const SweepRun unjudged = chaos("", "");
    EXPECT_EQ(verdict(unjudged, "fmad=false"), "differs");
    const Record calm = unjudged.row({{"variant", "fmad=false"}, {"output", "calm"}});
    EXPECT_THAT(number(calm, "diff_rel_l2_err"), AllOf(::testing::Gt(0), ::testing::Lt(1e-15)));
    EXPECT_EQ(calm.at("tolerance_used"), "");
    EXPECT_GT(number(unjudged.row({{"variant", "fmad=false"}, {"output", "wild"}}), "diff_max_abs_err"), 1);
    EXPECT_THAT(unjudged.finished.out, StartsWith("k: fmad=false differs in wild"));
    for (const char* shared : {"tolerance = { diff_rel_l2_err = 1e-12 }", "tolerance = { rtol = 1e-12 }"}) {
        const SweepRun judged = chaos("", shared);
        EXPECT_EQ(judged.row({{"variant", "fmad=false"}, {"output", "calm"}}).at("status"), "ok");
        EXPECT_GT(number(judged.row({{"variant", "fmad=false"}, {"output", "wild"}}), "tolerance_used"), 1e9);
        EXPECT_EQ(verdict(judged, "fmad=false"), "out_of_tolerance");
        EXPECT_EQ(verdict(chaos(", tolerance = { atol = 2 }", shared), "fmad=false"), "within_tolerance");
    }
}

TEST_P(Answers, ANewNaNMissesALimitOnTheDifference) {
    const SweepRun run = map("i ? x[i] : x[i] * 1e-39f / (x[i] * 1e-39f)", "uniform(1, 2)", "'', '-ftz=true'",
                             "tolerance = { diff_rel_l2_err = 1e-3 }");
    EXPECT_EQ(verdict(run, "ftz=true"), "out_of_tolerance");
    EXPECT_THAT(unwrapped(run.finished.out), HasSubstr("y[0] goes from 1 to nan"));
}

TEST_P(Answers, TheCitedElementShowsThePoint) {
    EXPECT_THAT(
        unwrapped(map("x[i] + (i == 9 ? 0.5f : 1e-7f)", "i == 9 ? 1 : 1e-9", "''",
                      "reference = { output = 'y', expr = 'x' }\ntolerance = { atol = 1e-5, rtol = 1e-3 }")
                      .finished.out),
        HasSubstr("y[9] is 1.5, and should be 1."));
    const SweepRun run =
        map("-logf(expf(-x[i]))", "i == 5 ? 88 : i == 7 ? 120 : 3", "'', '-ftz=true'", promote);
    EXPECT_THAT(
        unwrapped(run.finished.out),
        AllOf(HasSubstr("element 7 is inf, and should be 120."), HasSubstr("y[5] goes from 88 to inf"),
              HasSubstr("goes from 1 to 2"), HasSubstr("2 NaN/inf"), Not(HasSubstr("same operation"))));
}

TEST_P(Answers, PromoteDoesNotVouchForNaNs) {
    const SweepRun run = map("sqrtf(x[i])", "i - 32", "''", promote + "tolerance = { rel_l2_err = 1e-6 }");
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_THAT(run.finished.out,
                StartsWith("k: A bug: an operation makes a NaN or an infinity (nonfinite at k.cu:3)"));
    EXPECT_EQ(map("i % 2 ? x[i] : -INFINITY", "i", "''", promote + "tolerance = { rel_l2_err = 1e-6 }")
                  .finished.status,
              0);
}

TEST_P(Answers, UnwrittenElementsDoNotDiluteTheError) {
    const auto error_with = [&](int size) {
        const SweepRun run = run_of(
            "float* a", "a[i] = 1e-4f * sinf(a[i]);", 32, "'', '-use_fast_math'",
            fmt::format("{{ name = 'a', type = 'f32', shape = {}, role = 'inout', init = '1000 + 7 * i' }}",
                        size),
            promote);
        const Record row = run.row({{"variant", "use_fast_math"}});
        EXPECT_EQ(row.at("message").find("leave out 8 elements") != std::string::npos, size == 40);
        return std::array{number(row, "rel_l2_err"), number(row, "mean_ulp"), number(row, "diff_rel_l2_err")};
    };
    EXPECT_THAT(error_with(40), ::testing::Pointwise(::testing::DoubleEq(), error_with(32)));
}

TEST_P(Answers, AnErrorBeyondRoundingIsRemarkedWithoutATolerance) {
    EXPECT_THAT(
        map("x[i] * 1.0005f", "uniform(1, 2)", "''", "reference = { output = 'y', expr = 'x' }").finished.out,
        StartsWith("k: y is off already under the baseline"));
    EXPECT_THAT(
        map("x[i] / 3", "uniform(1, 2)", "''", "reference = { output = 'y', expr = 'x / 3' }").finished.out,
        Not(HasSubstr("off already")));
}

TEST_P(Answers, ABugComesFirstIsCountedAndCanFailTheRun) {
    SweepRun run = run_of("float* y", "y[i % 32] = i;", 64, "'', '-use_fast_math'",
                          "{ name = 'y', type = 'f32', shape = 64, role = 'out' }", "");
    EXPECT_THAT(unwrapped(run.finished.out),
                AllOf(StartsWith("k: Bugs: "), HasSubstr("mean little until"), Not(HasSubstr("Safe flags")),
                      EndsWith("2 ok; 2 bugs found\n")));
    EXPECT_EQ(run.finished.status, 0);
    for (const Record& found : run.table("diagnoses.csv")) {
        EXPECT_THAT(found.at("file"), EndsWith("k.cu"));
        EXPECT_EQ(found.at("line"), "3");
    }
    run.again({"--fail-on-bugs"});
    EXPECT_EQ(run.finished.status, 1);
}

class AnswersOnAtomics : public Answers {
protected:
    SweepRun deposit(const std::string& add, const std::string& variants, const std::string& more) const {
        return sweep(
            "__global__ void k(const float* x, float* rho) {\n int i = blockIdx.x * blockDim.x + "
            "threadIdx.x; float v = 1 + sinf(x[i]); float* p = rho + i % 16;\n" +
                add + "\n}",
            "variants = [" + variants +
                "]\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 64\nblock = 128\n"
                "args = [{ name = 'x', type = 'f32', shape = 8192, init = 'uniform(0, 500000)' }, { name = "
                "'rho', type = 'f32', shape = 16, role = 'inout', init = '0' }]\n" +
                more,
            {"--fail-on-bugs"});
    }
};

TEST_P(AnswersOnAtomics, AFlagFarAboveTheSpreadIsNamed) {
    const SweepRun run = deposit("atomicAdd(p, v);", "'', '-use_fast_math', '-ftz=true'",
                                 promote + "tolerance = { rel_l2_err = 1e-5 }");
    EXPECT_EQ(only(run.table("attribution.csv"), {{"flag", "use_fast_math"}}).at("verdict"),
              "changes_result");
    EXPECT_EQ(only(run.table("attribution.csv"), {{"flag", "ftz"}}).at("verdict"), "noise");
    EXPECT_THAT(run.finished.out, HasSubstr("worst first\nk: rho changes with use_fast_math"));
    EXPECT_EQ(only(run.table("diagnoses.csv"), {{"cause", "atomic_order"}}).at("line"), "3");
}

TEST_P(AnswersOnAtomics, AToleranceWithinTheVariationIsCalledChance) {
    EXPECT_THAT(unwrapped(deposit("atomicAdd(p, 3 / (1 + v));", "'', '-prec-div=false'",
                                  "tolerance = { diff_rel_l2_err = 1e-12 }")
                              .finished.out),
                HasSubstr("may pass or fail by chance"));
}

TEST_P(Answers, ARecordedFaultIsABugThoughTheReplayEndsWell) {
    const SweepRun run =
        run_of("float* y", "y[i] = 1;", 32, "''", "{ name = 'y', type = 'f32', shape = 32, role = 'out' }",
               "recorded_fault = 'CUDA_ERROR_ILLEGAL_ADDRESS'");
    EXPECT_THAT(unwrapped(run.finished.out),
                AllOf(StartsWith("k: A bug: "), HasSubstr("own launch failed with CUDA_ERROR_ILLEGAL")));
}

TEST_P(Answers, CombinationsThatRanAreNotCalledUntried) {
    const SweepRun run =
        run_of("float* y", "y[i] = i;", 32, "'', '-ftz=true', '-fmad=false', '-fmad=false -ftz=true'",
               "{ name = 'y', type = 'f32', shape = 32, role = 'out' }", "");
    EXPECT_THAT(unwrapped(run.finished.out), HasSubstr("alone or in any combination tried"));
}

TEST_P(AnswersOnAtomics, DoNotExcuseAWrongResult) {
    const SweepRun run =
        deposit("atomicAdd(p, v);", "''",
                "reference = { output = 'rho', expr = '400' }\ntolerance = { rel_l2_err = 1e-5 }");
    EXPECT_THAT(unwrapped(run.finished.out),
                AllOf(StartsWith("k: rho is off already"), HasSubstr("far too little to explain"),
                      Not(HasSubstr("No bug"))));
}

TEST_P(AnswersOnAtomics, ACompareAndSwapAddIsNoRace) {
    const std::string loop =
        "int seen = *(int*)p, was; do { was = seen; seen = atomicCAS((int*)p, was, "
        "__float_as_int(__int_as_float(was) + v)); } while (seen != was);";
    // The emulator cannot run the second, so on a GPU only the instructions are left to tell.
    for (const char* before :
         {"", R"(if (x[0] < -1) asm volatile("fence.proxy.alias;\n prefetch.tensormap [%0];" :: "l"(x));)"}) {
        if (*before != 0 && GetParam() != "gpu") continue;
        const SweepRun run = deposit(before + loop, "''", "");
        EXPECT_EQ(run.finished.status, 0) << run.finished.out;
        EXPECT_EQ(only(run.table("diagnoses.csv"), {}).at("cause"), "atomic_order");
    }
}

ON_BOTH_BACKENDS(Answers);
ON_BOTH_BACKENDS(AnswersOnAtomics);

TEST(Answer, NeitherAChosenKernelNorANarrowRangeMisleads) {
    const ScratchFolder files;
    files.write("k.cu", divide_source + "__global__ void other(const float* x, float* y) {}");
    const SweepRun run(
        files.write("c.toml", "variants = ['']\n" +
                                  std::regex_replace(kernel_table("divide"), std::regex("uniform\\(1, 2\\)"),
                                                     "2000 + i / 63") +
                                  kernel_table("other")),
        "emulator", {"--kernel", "divide"});
    EXPECT_THAT(flagsweep({"explain", run.folder()}).out,
                AllOf(HasSubstr("--kernel left out 1 variant"), Not(HasSubstr("unfinished")),
                      HasSubstr("x in [2000, 2001]")));
}

TEST(Answer, PlanFailsWhereEveryRowWould) {
    const ScratchFolder files;
    files.write("k.cu", "__global__ void k(double* y) { y[0] = NUMBER; }");
    const auto plan = [&](const std::string& number, const std::string& more) {
        return flagsweep(
            {"plan",
             files.write(
                 "c.toml",
                 "[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 1\ndefines = { NUMBER = '" +
                     number + "' }\nargs = [{ name = 'y', type = 'f64', shape = 1, role = 'out' }]\n" +
                     more)});
    };
    EXPECT_EQ(plan("1", "").status, 0);
    EXPECT_EQ(plan("nonsense", "").status, 1);
    const Finished promoted = plan("1", promote);
    EXPECT_EQ(promoted.status, 1);
    EXPECT_THAT(promoted.err, HasSubstr("would be unsupported: no reference"));
    EXPECT_THAT(plan("1", "tolerance = { max_ulp = 1 }").err,
                AllOf(HasSubstr("diff_rel_l2_err"), Not(HasSubstr("promote"))));
}

TEST(GpuAnswer, ManyShortStepsAreMarkedAsTheHostsLaunchRate) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu", "__global__ void k(float* y) { for (int s = 0; s < WORK; ++s) y[0] = sinf(y[0]); }");
    const SweepRun run(files.write("c.toml",
                                   "variants = ['']\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = "
                                   "1\nblock = 1\nsteps = 8000\ndefines = { WORK = [0, 200] }\n"
                                   "args = [{ name = 'y', type = 'f32', values = [1], role = 'inout' }]"),
                       "gpu");
    EXPECT_THAT(run.row({{"define.WORK", "0"}}).at("timing_warning"), HasSubstr("launch rate"));
    EXPECT_THAT(run.row({{"define.WORK", "200"}}).at("timing_warning"), Not(HasSubstr("launch rate")));
}

}  // namespace
}  // namespace flagsweep::test
