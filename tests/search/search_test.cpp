#include <csignal>
#include <thread>

#include "search/searching.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;

const std::string logarithm = "__global__ void k(const float* x, float* y) { y[I] = logf(x[I]); }";
const std::string y_out = "{ name = 'y', type = 'f32', shape = 64, role = 'out' }";

std::string x_and_y(const std::string& x) {
    return "args = [{ name = 'x', type = 'f32', shape = 64, " + x + " }, " + y_out + "]\n";
}

class Search : public OnBackend {
protected:
    SearchRun search(const std::string& source, const std::string& variant, const std::string& rest,
                     const Words& options) const {
        return {write_kernel(files, source, variant, rest), GetParam(), options};
    }

    /// A GPU has more tries in a launch, and a search needs as many launches.
    static std::string tries(int on_emulator) {
        return std::to_string(on_emulator * (GetParam() == "gpu" ? 32 : 1));
    }

    /// The search's figure must be the one that `run` gives for its config.
    static void expect_repeated_by_run(const SearchRun& found, const Record& line) {
        ASSERT_EQ(found.finished.status, 0) << found.finished.err;
        const Record row =
            found.run_worst().row({{"variant", line.at("variant")},
                                   {"output", line.at("element").substr(0, line.at("element").find('['))}});
        EXPECT_EQ(row.at(line.at("metric")), line.at("worst"));
    }
};
ON_BOTH_BACKENDS(Search);

TEST_P(Search, FindsWhatRandomInputsMiss) {
    for (const auto& [kernel, variant, input, most] : {std::tuple("double_root", "fmad=false", "b", 10),
                                                       std::tuple("log_ratio", "use_fast_math", "q", 1000)}) {
        const SearchRun found(project_path("tests/cases/search/needles.toml"), GetParam(),
                              {"--kernel", kernel, "--variant", variant, "--tries", "1000000"});
        const Record line = found.line({{"status", "found"}});
        EXPECT_GT(number(line, "worst"), 1e6);
        EXPECT_THAT(line.at("inputs_hex"), HasSubstr("= 0x1"));
        EXPECT_NE(line.at("true_value"), "");
        EXPECT_GT(number(line, "largest_abs"), 0);
        EXPECT_THAT(line.at("summary"), HasSubstr("That is no bound"));
        EXPECT_THAT(found.finished.out, Not(HasSubstr("safe")));
        EXPECT_THAT(found.input(input), Each(AllOf(Ge(1), Le(most))));
        expect_repeated_by_run(found, line);
    }
}

TEST_P(Search, ProvesByTryingEveryInput) {
    // Exactly one of these inputs has another result.
    const SearchRun found = search(
        "#ifndef STEP\n#define STEP 0\n#endif\n"
        "__global__ void k(const float* x, float* y) { y[I] = x[I] == 0x1.00abcep0f ? x[I] + STEP : x[I]; }",
        "-DSTEP=0.25f", x_and_y("init = 'uniform(1, 1.0078125)'"), {});
    const Record line = found.line({{"status", "proved"}});
    EXPECT_EQ(line.at("tries"), "65537");
    EXPECT_EQ(line.at("as_bad"), "1");
    EXPECT_EQ(line.at("worst"), "2097152");
    EXPECT_THAT(line.at("inputs_hex"), HasSubstr("0x1.00abcep+0"));
    EXPECT_THAT(found.finished.out, HasSubstr("This is a proof"));
}

TEST_P(Search, ProvesTheErrorThatASweepOfAllInputsShows) {
    const std::string source =
        "__global__ void k(const float* x, float* y) { y[I] = tanhf(x[I]) / (1 + x[I]); }";
    const std::string rest = "reference = { output = 'y', expr = 'tanh(x) / (1 + x)' }\n";
    files.write("k.cu", "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n" + source);
    const SweepRun all(
        files.write("all.toml",
                    "variants = ['']\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 64\nblock = 64\n" +
                        rest +
                        "args = [{ name = 'x', type = 'f32', shape = 4096, init = '1 + i / 2**23' },"
                        "{ name = 'y', type = 'f32', shape = 4096, role = 'out' }]"),
        GetParam());
    for (const char* place : {"host", "device"}) {
        const SearchRun found =
            search(source, "-fmad=false", rest + x_and_y("init = '1', range = [1, '1 + 4095 / 2**23']"),
                   {"--metric", "max_ulp", "--variant", "default", "--compare-on", place});
        EXPECT_EQ(found.line({{"status", "proved"}, {"tries", "4096"}}).at("worst"),
                  all.row({}).at("max_ulp"))
            << place;
    }
}

TEST_P(Search, ClaimsNoProofWhereElementsDifferOrAnInputMayHide) {
    const std::string narrow = "init = 'uniform(1, 1.0001)'";
    const SearchRun by_index =
        search("__global__ void k(const float* x, float* y) { y[I] = logf(x[I] + I); }", "-use_fast_math",
               x_and_y(narrow), {"--tries", "5000"});
    expect_repeated_by_run(by_index, by_index.line({{"status", "found"}}));
    const SearchRun hidden = search(
        "__global__ void k(const float* w, const float* x, float* y) { y[I] = w[I] == 0x1.54321p0f ? 0 : "
        "logf(x[I]); }",
        "-use_fast_math",
        "args = [{ name = 'w', type = 'f32', shape = 64, init = 'uniform(1, 2)' }, { name = 'x', type = "
        "'f32', shape = 64, " +
            narrow + " }, " + y_out + "]",
        {"--tries", "5000"});
    EXPECT_THAT(hidden.line({{"status", "found"}}).at("ranges"), HasSubstr("w in [1, 2]"));
}

TEST_P(Search, RepeatsATimedSearchFromItsSeedAndTries) {
    const auto config = project_path("tests/cases/search/needles.toml");
    const Words chosen{"--kernel", "log_ratio", "--variant", "use_fast_math", "--seed"};
    const auto with = [&](Words more) {
        more.insert(more.begin(), chosen.begin(), chosen.end());
        return more;
    };
    const SearchRun timed(config, GetParam(), with({"7", "--budget", "0.2"}));
    const SearchRun counted(config, GetParam(),
                            with({"7", "--tries", timed.line().at("tries"), "--jobs", "1"}));
    EXPECT_EQ(timed.lines, counted.lines);
    EXPECT_EQ(timed.input("p"), counted.input("p"));
    EXPECT_NE(
        SearchRun(config, GetParam(), with({"8", "--tries", timed.line().at("tries")})).line().at("inputs"),
        timed.line().at("inputs"));
}

TEST_P(Search, FindsTheInputsOfAStencilsElement) {
    const SearchRun found = search(
        "__global__ void k(const float* x, float* y) { y[I] = I == 0 || I == 63 ? 0 : 0.3f * x[I - 1] - 0.7f "
        "* x[I + 1]; }",
        "-fmad=false", x_and_y("init = 'uniform(1, 100)'"), {"--tries", "100000"});
    const Record line = found.line();
    const int element = std::stoi(line.at("element").substr(2));
    EXPECT_THAT(line.at("inputs"), ::testing::MatchesRegex(fmt::format(R"(x\[{}\] = [^,]*, x\[{}\] = [^,]*)",
                                                                       element - 1, element + 1)));
    EXPECT_GT(number(line, "worst"), 1e6);
    expect_repeated_by_run(found, line);
}

TEST_P(Search, FollowsRowsThroughALayoutAndSharesTheVector) {
    const SearchRun found = search(
        "__global__ void k(const float* A, const float* x, float* y) { y[I] = A[I] * x[0] + A[80 + I] * x[1] "
        "+ A[160 + I] * x[2]; }",
        "-fmad=false",
        "reference = { op = 'gemv', a = 'A', x = 'x', y = 'y' }\n"
        "args = [{ name = 'A', type = 'f32', shape = [64, 3], layout = 'col', ld = 80, init = 'uniform(-1, "
        "1)' },"
        "{ name = 'x', type = 'f32', shape = 3, init = 'uniform(1, 2)' }, " +
            y_out + "]",
        {"--tries", tries(100000), "--metric", "max_ulp", "--variant", "default"});
    const Record line = found.line({{"status", "found"}});
    EXPECT_THAT(line.at("inputs"),
                HasSubstr(fmt::format("A[{}, 2] = ", std::stoi(line.at("element").substr(2)))));
    EXPECT_GT(number(line, "worst"), 1e6);
    expect_repeated_by_run(found, line);
}

TEST_P(Search, VariesScalarsAndIntegersOnlyWithinARange) {
    const SearchRun found = search(
        "struct P { float x; short times, kept; };\n"
        "__global__ void k(float s, float gain, const P* p, float* y) { y[I] = gain * p[I].x * logf(s) * "
        "p[I].times * p[I].kept; }",
        "-use_fast_math",
        "params = { top = [7, 9] }\nreference = { output = 'y', expr = 'gain * p.x * log(s) * p.times * "
        "p.kept' }\n"
        "args = [{ name = 's', type = 'f32', value = 3, range = [0.3, 'top'] }, { name = 'gain', type = "
        "'f32', value = 1.5 },"
        "{ name = 'p', shape = 64, fields = [{ name = 'x', type = 'f32', init = 'uniform(1, 2)' },"
        "{ name = 'times', type = 'i16', init = '0', range = [2, 5] }, { name = 'kept', type = 'i16', init = "
        "'3' }] }, " +
            y_out + "]",
        {"--tries", tries(400000), "--set", "top=8", "--metric", "max_ulp", "--variant", "use_fast_math"});
    const Record line = found.line({{"case", "k top=8"}, {"status", "found"}});
    EXPECT_EQ(line.at("ranges"), "s in [0.3, 8], p.x in [1, 2], p.times in [2, 5]");
    EXPECT_GT(number(line, "worst"), 1e4);
    EXPECT_THAT(found.input("p.times", ElementType::i16), Each(AllOf(Ge(2), Le(5))));
    EXPECT_THAT(found.input("p.kept", ElementType::i16), Each(3));
    EXPECT_THAT(read_file(found.folder() / "worst.toml"),
                HasSubstr(R"(name = "gain", type = "f32", value = 1.5)"));
    expect_repeated_by_run(found, line);
}

TEST_P(Search, CountsANewInfinityAsWorstAndNeverCallsNothingSafe) {
    const std::string source =
        "__global__ void k(const float* x, float* y) { y[I] = 1e-10f / (x[I] * 0.5f); }";
    const SearchRun found =
        search(source, "-ftz=true", x_and_y("init = 'uniform(2, 3e5)'"), {"--tries", "20000"});
    EXPECT_THAT(found.line({{"harm", "none"}}).at("summary"), HasSubstr("That is no bound"));
    const SearchRun flushed = search(
        source, "-ftz=true", x_and_y("init = 'uniform(2, 3)', range = [1e-40, 3]"), {"--tries", "20000"});
    EXPECT_EQ(flushed.line({{"harm", "new_nonfinite"}, {"value", "inf"}}).at("worst"), "inf");
    expect_repeated_by_run(flushed, flushed.line());
}

TEST_P(Search, TakesTrueValuesFromTheShadowWherePromoteHasNone) {
    const std::string source = "__global__ void k(const double* x, double* y) { y[I] = x[I] * x[I] - 2; }";
    const std::string args =
        "args = [{ name = 'x', type = 'f64', shape = 64, init = 'uniform(1, 2)' },"
        "{ name = 'y', type = 'f64', shape = 64, role = 'out' }]";
    // The fused baseline rounds the true value once.
    const Record differing = search(source, "-fmad=false", args, {"--tries", "1"}).line();
    EXPECT_EQ(differing.at("true_value"), differing.at("baseline_value"));
    const SearchRun found = search(source, "-fmad=false", "reference = { op = 'shadow' }\n" + args,
                                   {"--tries", "800000", "--metric", "max_ulp", "--variant", "fmad=false"});
    const Record line = found.line({{"status", "found"}});
    EXPECT_GT(number(line, "worst"), 1e6);
    EXPECT_THAT(line.at("inputs"), HasSubstr("= 1.41421"));
    expect_repeated_by_run(found, line);
}

TEST(SearchCommand, TriesEachDistinctProgramOnceAndKeepsEarlierLines) {
    const ScratchFolder files;
    const auto config =
        write_kernel(files, logarithm, "-use_fast_math', '-use_fast_math -prec-div=true', '-prec-sqrt=false",
                     x_and_y("init = 'uniform(0.5, 2)'"));
    const SearchRun found(config, "emulator", {"--tries", "1"});
    EXPECT_EQ(found.lines.size(), 2U);
    EXPECT_THAT(found.line({{"variant", "use_fast_math"}}).at("same_code"), HasSubstr("prec-div=true"));
    EXPECT_EQ(found.line({{"variant", "prec-sqrt=false"}}).at("status"), "same_code");
    ASSERT_EQ(flagsweep({"search", config, "--backend", "emulator", "--out", found.folder(), "--tries", "1",
                         "--variant", "use_fast_math", "--metric", "diff_max_abs_err"})
                  .status,
              0);
    EXPECT_EQ(read_csv(found.folder() / "search.csv").size(), 3U);
    const Finished blamed = flagsweep({"blame", found.folder() / "worst.toml", "--variant", "use_fast_math",
                                       "--backend", "emulator", "--out", found.folder()});
    EXPECT_EQ(blamed.status, 0) << blamed.err;
    EXPECT_THAT(blamed.out, HasSubstr("k.cu:2"));
    EXPECT_THAT(flagsweep({"search", found.folder() / "worst.toml", "--out", found.folder()}).err,
                HasSubstr("over this config"));
}

TEST(SearchCommand, ChangesTheAnswerOfARunWhileItIsCurrent) {
    const ScratchFolder files;
    const std::string rest =
        "tolerance = { diff_max_ulp = 1000 }\n" + x_and_y("init = 'uniform(2, 3)', range = [0.5, 3]");
    const auto config = write_kernel(files, logarithm, "-use_fast_math", rest);
    SweepRun run(config, "emulator");
    EXPECT_THAT(run.finished.out,
                AllOf(HasSubstr("Safe flags: use_fast_math"), HasSubstr("flagsweep search looks")));
    ASSERT_EQ(
        flagsweep({"search", config, "--backend", "emulator", "--out", run.folder(), "--tries", "100000"})
            .status,
        0);
    run.again();
    for (const std::string& answer : {run.finished.out, flagsweep({"explain", run.folder()}).out}) {
        EXPECT_THAT(answer, AllOf(HasSubstr("on which use_fast_math is not safe"),
                                  Not(HasSubstr("Safe flags:")), HasSubstr("Search of use_fast_math: y["),
                                  Not(HasSubstr("flagsweep search looks"))));
    }
    write_kernel(files, "__global__ void k(const float* x, float* y) { y[I] = logf(x[I] + 2); }",
                 "-use_fast_math", rest);
    run.again();
    EXPECT_THAT(run.finished.out, AllOf(HasSubstr("1 result for other code"), Not(HasSubstr("not safe")),
                                        HasSubstr("flagsweep search looks")));
    replace_file(run.folder() / "search.csv", "no,table\n");
    const Finished explained = flagsweep({"explain", run.folder()});
    EXPECT_EQ(explained.status, 0);
    EXPECT_THAT(explained.out, HasSubstr("search.csv is left out"));
}

TEST(SearchCommand, SaysWhereTheLargestChangeMissesALimitThatTheMostUlpsMeet) {
    const ScratchFolder files;
    const SearchRun found(
        write_kernel(files, logarithm, "-use_fast_math",
                     "tolerance = { diff_max_abs_err = 5e-7 }\n" + x_and_y("init = 'log_uniform(0.5, 1e6)'")),
        "emulator", {"--tries", "200000"});
    const Record line = found.line();
    EXPECT_LT(std::fabs(number(line, "value") - number(line, "baseline_value")), 5e-7);
    EXPECT_THAT(line.at("summary"),
                HasSubstr("At " + line.at("largest_abs_inputs") + " it misses the tolerance"));
}

TEST(SearchCommand, SavesABufferThatARecordedPointerIsNamedAfter) {
    const ScratchFolder files;
    const SearchRun found(
        write_kernel(
            files,
            "struct In { const float* x; };\n__global__ void k(In in, float* y) { y[I] = logf(in.x[I]); }",
            "-use_fast_math",
            "args = [{ name = 'in.x', type = 'f32', shape = 64, init = 'uniform(0.5, 2)' },"
            "{ name = 'in', fields = [{ name = 'in.x', points_to = 'in.x' }] }, " +
                y_out +
                "]\n"
                "launch = [{ entry = 'k', grid = 1, block = 64, args = ['in', 'y'] }]"),
        "emulator", {"--tries", "1"});
    EXPECT_EQ(found.run_worst().row({{"variant", "use_fast_math"}}).at("diff_max_ulp"),
              found.line().at("worst"));
}

TEST(SearchCommand, KeepsTheBestSoFarWhenInterrupted) {
    const ScratchFolder files;
    Running running({"search", project_path("tests/cases/search/needles.toml"), "--backend", "emulator",
                     "--kernel", "log_ratio", "--budget", "600", "--out", files.path()});
    // The line of the variant with the baseline's code is stored just before the search of the other begins.
    while (!std::filesystem::exists(files.path() / "search.csv") ||
           read_csv(files.path() / "search.csv").empty())
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    kill(running.process(), SIGINT);
    EXPECT_EQ(running.wait().status, 130);
    EXPECT_GT(number(only(read_csv(files.path() / "search.csv"), {{"status", "interrupted"}}), "worst"), 0);
    EXPECT_TRUE(std::filesystem::exists(files.path() / "worst-p.npy"));
}

TEST(SearchCommand, ReportsInputsThatCrashTheKernel) {
    const ScratchFolder files;
    const SearchRun found(
        write_kernel(
            files,
            "__global__ void k(const float* x, float* y) { y[I + (x[I] == 1 ? 1 << 20 : 0)] = logf(x[I]); }",
            "-use_fast_math", x_and_y("init = 'uniform(0.5, 2)'")),
        "emulator", {"--tries", "1000000"});
    EXPECT_EQ(found.finished.status, 1);
    EXPECT_THAT(found.line({{"status", "failed"}}).at("summary"), HasSubstr("crash"));
}

TEST(SearchCommand, LeavesOutWhatHeldOnlyForTheOldInputs) {
    const ScratchFolder files;
    std::string ones;
    for (int line = 0; line < 64; ++line) ones += "1\n";
    files.write("y.csv", ones);
    const auto config = write_kernel(
        files, logarithm, "-use_fast_math",
        "reference = { output = 'y', file = 'y.csv' }\ntolerance = { max_ulp = 1, diff_max_ulp = 2 }\n"
        "args = [{ name = 'x', type = 'f32', shape = 64, init = ['uniform(0.5, 2)'] },"
        "{ name = 'y', type = 'f32', shape = 64, role = 'out', recorded = 'y.csv' }]");
    const SearchRun found(config, "emulator", {"--tries", "1"});
    EXPECT_THAT(found.finished.out, HasSubstr("This misses the tolerance: diff_max_ulp"));
    const SweepRun again = found.run_worst();
    EXPECT_EQ(again.rows.size(), 2U);
    EXPECT_EQ(again.row({{"variant", "use_fast_math"}}).at("status"), "out_of_tolerance");
    EXPECT_THAT(SearchRun(config, "emulator", {"--metric", "max_ulp"}).finished.err,
                HasSubstr("max_ulp needs a reference that follows the inputs"));
}

TEST(SearchCommand, RefusesBadInputWithItsPlace) {
    const ScratchFolder files;
    const auto error_of = [&](const std::string& rest, const Words& options = {}) {
        const SearchRun refused(write_kernel(files, logarithm, "-use_fast_math", rest), "emulator", options);
        EXPECT_EQ(refused.finished.status, 2) << rest;
        return refused.finished.err;
    };
    EXPECT_THAT(
        error_of(x_and_y("init = '1', range = [2, 1]")),
        HasSubstr("k.toml:7:70: error: 'range' of 'x' must be two numbers with the lower first, not [2, 1]"));
    EXPECT_THAT(error_of(x_and_y("init = '1', range = [0, nan]")), HasSubstr("with the lower first"));
    EXPECT_THAT(error_of(x_and_y("init = '1', range = [1]")), HasSubstr("'range' takes two numbers"));
    EXPECT_THAT(error_of(x_and_y("init = '1', range = [0.1, 0.1]")), HasSubstr("holds no finite f32"));
    EXPECT_THAT(error_of(x_and_y("init = '1', range = [1e39, 1e40]")), HasSubstr("holds no finite f32"));
    EXPECT_THAT(error_of(x_and_y("role = 'out', range = [0, 1]")), HasSubstr("'range' is for inputs"));
    EXPECT_THAT(error_of("args = [{ name = 'n', type = 'i32', value = 64, range = [1, 64] }, { name = 'y', "
                         "type = 'f32', shape = 'n', role = 'out' }]"),
                HasSubstr("'y' depends on 'n', which a search varies"));
    EXPECT_THAT(error_of("args = [" + y_out + "]"), HasSubstr("it has no float input"));
    const std::string good = x_and_y("init = 'uniform(1, 2)'");
    EXPECT_THAT(error_of(good, {"--variant", "default"}), HasSubstr("'default' is the baseline"));
    for (const Words& options : {Words{"--budget", "0"},
                                 {"--budget", "nan"},
                                 {"--tries", "-1"},
                                 {"--seed", "1.5"},
                                 {"--metric", "speedup"}})
        EXPECT_THAT(error_of(good, options), HasSubstr(options.front()));
}

TEST(SlowSearch, FindsAMillionUlpInEachOfTheBenchmarksKernels) {
    const SearchRun found(project_path("benchmarks/search/hard.toml"), "emulator", {"--tries", "2000000"});
    EXPECT_EQ(found.lines.size(), 10U);
    for (const Record& line : found.lines) EXPECT_GT(number(line, "worst"), 1e6) << line.at("kernel");
}

TEST(SlowSearch, MakesTheSameTriesOnTheHostAndOnADevice) {
    const auto on = [](const char* place) {
        return SearchRun(project_path("tests/cases/search/needles.toml"), "emulator",
                         {"--kernel", "double_root", "--tries", "2097152", "--compare-on", place})
            .lines;
    };
    EXPECT_EQ(on("host"), on("device"));
}

TEST(GpuSearch, ProvesTheLargestErrorOfExpfOverEveryFloat) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    const SearchRun found(
        write_kernel(
            files, "__global__ void k(const float* x, float* y) { y[I] = expf(x[I]); }", "-use_fast_math",
            "reference = { output = 'y', expr = 'exp(x)' }\n" + x_and_y("init = '1', range = [-inf, inf]")),
        "gpu", {"--metric", "max_ulp", "--variant", "default"});
    // As published by Gladman, Innocente, Mather, Ozaki and Zimmermann.
    EXPECT_NEAR(number(found.line({{"status", "proved"}, {"tries", "4278190082"}}), "worst"), 1.94, 0.01);
}

}  // namespace
}  // namespace flagsweep::test
