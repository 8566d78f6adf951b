#include "cli/sample_kernels.hpp"
#include "overnight/stored.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

const std::string scale_kernel =
    "\n__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] * SCALE; }\n";

/// After any change, a folder that is resumed must end as a new one does.
class Stale : public ::testing::Test {
protected:
    std::filesystem::path at(const std::string& name) const { return files.path() / name; }

    Finished run(std::vector<std::string> options = {}, const std::string& out = "out") const {
        options.insert(options.begin(), {"run", at("sweep.toml"), "--backend", "emulator", "--out", at(out)});
        return flagsweep(options);
    }

    void start(const std::string& source, const std::string& variants, const std::string& more = "") const {
        files.write("k.cu", source);
        files.write("sweep.toml", "variants = [" + variants + "]\n" + kernel_table("k", more));
        run();
    }

    void expect_measured(int variants) const {
        EXPECT_THAT(run().err, HasSubstr("\n" + std::to_string(variants) +
                                         (variants == 1 ? " variant to" : " variants to")));
        std::filesystem::remove_all(at("clean"));
        run({}, "clean");
        EXPECT_EQ(all_tables(at("out")), all_tables(at("clean")));
    }

    ScratchFolder files;
};

TEST_F(Stale, AHeaderThatAMacroOrAFlagPicks) {
    files.write("s/slow.h", "#define SCALE 1.1f");
    files.write("s/fast.h", "#define SCALE 1.2f");
    start("#ifdef FAST\n#define H \"s/fast.h\"\n#else\n#define H \"s/slow.h\"\n#endif\n#include H" +
              scale_kernel,
          "'', '-DFAST'");
    expect_measured(0);
    files.write("s/fast.h", "#define SCALE 2.2f");
    expect_measured(1);
    files.write("s/slow.h", "#define SCALE 2.1f");
    expect_measured(2);
}

TEST_F(Stale, AHeaderThatIsRenamedOrShadowed) {
    files.write("off.h", "#define SCALE 2");
    files.write("a/base.h", "#ifndef SCALE\n#define SCALE 3\n#endif");
    start("#if __has_include(\"on.h\")\n#include \"on.h\"\n#endif\n#include \"base.h\"" + scale_kernel, "''",
          "include_dirs = ['a']");
    files.write("base.h", "#ifndef SCALE\n#define SCALE 4\n#endif");
    expect_measured(1);
    std::filesystem::rename(at("off.h"), at("on.h"));
    expect_measured(1);
}

TEST_F(Stale, AFailureToCompileStandsOnlyWhileItIsTheSame) {
    start("#define SCALE oops" + scale_kernel, "''");
    expect_measured(0);
    files.write("k.cu", "#define SCALE other" + scale_kernel);
    expect_measured(1);
    files.write("k.cu", "#define SCALE 2" + scale_kernel);
    expect_measured(1);
}

TEST_F(Stale, AnEditThatOnlyThePromotedTwinSees) {
    const auto source = [](const std::string& lost) {
        return "#define SCALE (16777216.0f + " + lost + " - 16777216.0f)" + scale_kernel;
    };
    start(source("0.5f"), "'', '-ftz=true'", "reference = { op = 'promote' }");
    files.write("k.cu", source("0.25f"));
    expect_measured(2);
}

TEST_F(Stale, LinesThatMoveMatterOnlyToRowsThatCiteThem) {
    const std::string source = "__global__ void k(const float* x, float* y) { y[threadIdx.x + AT] = 1; }";
    start(source, "'-DAT=0', '-DAT=1'");
    files.write("k.cu", "// a remark\n" + source);
    expect_measured(1);
}

TEST_F(Stale, TheRowsOfAKernelThatIsNotRunAreWithdrawn) {
    files.write("other.cu", divide_source);
    std::string other = kernel_table("divide");
    start("#define SCALE 2" + scale_kernel, "''", other.replace(other.find("k.cu"), 4, "other.cu"));
    files.write("k.cu", "#define SCALE 3" + scale_kernel);
    run({"--kernel", "divide"});
    EXPECT_EQ(only(read_csv(at("out") / "results.csv"), {}).at("kernel"), "divide");
    flagsweep({"report", at("out")});
    EXPECT_EQ(read_csv(at("out") / "results.csv").size(), 1U);
}

TEST_F(Stale, ARenamedReferenceAndAVariantThatOthersWereMeasuredAs) {
    std::string ones;
    for (int row = 0; row < 64; ++row) ones += "1.5\n";
    for (const char* name : {"r.csv", "q.csv"}) files.write(name, ones);
    const std::string source = "#define SCALE 2.5f" + scale_kernel;
    start(source, "'', '-ftz=true', '-ftz=true -prec-div=false'",
          "reference = { output = 'y', file = 'r.csv' }");
    for (const auto& [file, count] : {std::pair<std::string, int>{"r.csv", 1}, {"q.csv", 2}}) {
        files.write("sweep.toml",
                    "variants = ['', '-ftz=true -prec-div=false']\n" +
                        kernel_table("k", "reference = { output = 'y', file = '" + file + "' }"));
        expect_measured(count);
    }
}

TEST_F(Stale, PrintsFollowTheirRows) {
    const auto source = [](const std::string& second) {
        return "#ifdef B\n#define SCALE " + second + "\n#else\n#define SCALE printf(\"A\")\n#endif" +
               scale_kernel;
    };
    start(source("printf(\"OLD\")"), "'', '-DB'");
    files.write("k.cu", source("1"));
    expect_measured(1);
    EXPECT_EQ(read_file(at("out") / "kernel_output.txt"), read_file(at("clean") / "kernel_output.txt"));
}

TEST_F(Stale, ADamagedOutputIsSavedAgain) {
    start("#define SCALE 2" + scale_kernel, "''");
    run({"--save-outputs"});
    const auto saved = std::filesystem::directory_iterator(at("out") / "outputs")->path();
    const std::string whole = read_file(saved);
    for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 1) + '!'}) {
        replace_file(saved, damaged);
        run({"--save-outputs"});
        EXPECT_EQ(read_file(saved), whole);
    }
    EXPECT_THAT(run({"--save-outputs"}).err, HasSubstr("0 variants to measure"));
}

TEST_F(Stale, ADamagedLineIsNamedByEveryCommandAndMeasuredAgain) {
    start(divide_source, "'', '-prec-div=false'", "entry = 'divide'\n" + divide_reference);
    std::string journal = read_file(journal_path(at("out")));
    journal[journal.rfind("\"rel_l2_err\":") + 15] ^= 1;
    replace_file(journal_path(at("out")), journal);
    for (const Finished& finished : {flagsweep({"report", at("out")}), flagsweep({"explain", at("out")}),
                                     flagsweep({"merge", at("out"), "--out", at("merged")}),
                                     flagsweep({"compare", at("out"), at("out")}), run()})
        EXPECT_THAT(finished.err, HasSubstr("journal.jsonl:3 is damaged"));
    expect_measured(0);
}

TEST_F(Stale, IncludesThatExplodeBehindAMacroAreATimeout) {
    for (int level = 0; level < 40; ++level) {
        const std::string line = "#include \"i" + std::to_string(level + 1) + ".h\"\n";
        files.write("i" + std::to_string(level) + ".h", line + line);
    }
    files.write("i40.h", "");
    start("#define H \"i0.h\"\n#include H" + scale_kernel, "''", "[run]\ntimeout_s = 0.5");
    EXPECT_EQ(only(read_csv(at("out") / "results.csv"), {}).at("status"), "timeout");
}

}  // namespace
}  // namespace flagsweep::test
