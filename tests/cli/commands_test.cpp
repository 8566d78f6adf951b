#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/files.hpp"
#include "cli/sample_kernels.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

class Commands : public ::testing::Test {
protected:
    std::filesystem::path config(const std::string& text) const {
        files.write("k.cu", divide_source);
        return files.write("k.toml", text);
    }

    ScratchFolder files;
};

TEST_F(Commands, HelpVersionAndDoctor) {
    EXPECT_THAT(flagsweep({"--help"}).out, HasSubstr("Exit status"));
    EXPECT_THAT(flagsweep({"run", "--help"}).out, HasSubstr("--save-outputs"));
    EXPECT_THAT(flagsweep({"--version"}).out, ::testing::MatchesRegex("flagsweep [0-9.]+\n"));
    const Finished doctor = flagsweep({"doctor"});
    EXPECT_EQ(doctor.status, 0);
    for (const char* part : {"driver", "NVRTC", "cuBLAS", "BLIS"}) EXPECT_THAT(doctor.out, HasSubstr(part));
}

TEST_F(Commands, BadUsageIsStatusTwoAndWritesNothing) {
    const std::string good = config(kernel_table("divide", "params = { n = 1 }"));
    const std::string out = files.path() / "out";
    const std::vector<std::pair<std::vector<std::string>, std::string>> usages{
        {{}, "Commands"},
        {{"rnu", good}, "did you mean 'run'?"},
        {{"run"}, "CONFIG"},
        {{"run", files.path(), "--out", out}, "is a folder"},
        {{"run", good + "l", "--out", out}, "did you mean 'k.toml'?"},
        {{"run", good, "--out", out, "--backend", "cpu"}, "--backend"},
        {{"run", good, "--out", out, "--kernel", "divde"}, "did you mean 'divide'?"},
        {{"run", good, "--out", out, "--set", "m=2"}, "no kernel has a param or define 'm'"},
        {{"run", good, "--out", out, "--metric", "ulp"}, "max_ulp"},
        {{"run", good, "--backend", "emulator", "--out", good}, "cannot write to"},
        {{"report", files.path()}, "journal.jsonl"},
    };
    for (const auto& [arguments, complaint] : usages) {
        const Finished finished = flagsweep(arguments);
        EXPECT_EQ(finished.status, 2) << complaint;
        EXPECT_THAT(finished.err, HasSubstr(complaint));
    }
    EXPECT_FALSE(std::filesystem::exists(out));
}

TEST_F(Commands, AskingForAMissingGpuIsStatusThree) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const Finished finished =
        flagsweep({"run", config(kernel_table("divide")), "--backend", "gpu", "--out", files.path() / "out"});
    unsetenv("CUDA_VISIBLE_DEVICES");
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.err, HasSubstr("--backend emulator"));
}

TEST_F(Commands, PlanListsCasesAndRefusesWhatCannotFit) {
    const Finished plan =
        flagsweep({"plan", project_path("configs/quickstart.toml"), "--kernel", "gemm", "--set", "n=64,256"});
    EXPECT_EQ(plan.status, 0);
    for (const char* part :
         {"gemm n=256", "<<<16x16, 16x16>>>", "768.0 KiB", "default (baseline)", "2 cases, 64 variants"})
        EXPECT_THAT(plan.out, HasSubstr(part));
    for (const char* command : {"plan", "run"}) {
        const Finished huge = flagsweep(
            {command, project_path("configs/quickstart.toml"), "--kernel", "gemm", "--set", "n=2**21"});
        EXPECT_EQ(huge.status, 2);
        EXPECT_THAT(huge.err, HasSubstr("'A', 16.0 TiB of shape [2097152, 2097152]"));
    }
}

TEST_F(Commands, PlanWarnsOfAWrongEntry) {
    EXPECT_THAT(flagsweep({"plan", config(kernel_table("divid"))}).err,
                HasSubstr("divid, default would be compile_error"));
}

TEST_F(Commands, AGatedLibraryThatCannotRunFailsTheRun) {
    const SweepRun run(
        config(
            "gate = ['cublas']\n[[kernel]]\nname = 'k'\nreference = { op = 'asum', x = 'x', result = 'r' }\n"
            "args = [{ name = 'x', type = 'f32', values = [1] }, { name = 'r', type = 'f32', shape = 1, role "
            "= 'out' }]"),
        "emulator");
    EXPECT_EQ(run.finished.status, 1);
    EXPECT_EQ(run.row({{"variant", "cublas"}}).at("status"), "unsupported");
}

TEST_F(Commands, ARunKeepsOnlyRowsThatStillHold) {
    const std::string variants = "variants = ['', '-prec-div=false']\n";
    SweepRun run(config(variants + kernel_table("divide")), "emulator");
    const auto first = run.rows;
    run.again();
    EXPECT_THAT(run.finished.err, HasSubstr("0 variants to measure"));
    EXPECT_EQ(run.rows, first);

    config("variants = ['', '-prec-div=false', '-use_fast_math']\n" + kernel_table("divide"));
    run.again();
    EXPECT_THAT(run.finished.err, HasSubstr("1 variant to measure"));
    EXPECT_GT(number(run.row({{"variant", "use_fast_math"}}), "diff_count"), 0);

    config("seed = 2\n" + variants + kernel_table("divide"));
    run.again();
    EXPECT_NE(run.rows.at(0).at("result_id"), first.at(0).at("result_id"));

    config(variants + kernel_table("divide"));
    run.again({"--save-outputs"});
    EXPECT_TRUE(std::filesystem::exists(run.folder() / "outputs" / (first.at(1).at("result_id") + ".npy")));
    run.again({"--fresh"});
    EXPECT_THAT(run.finished.err, HasSubstr("2 variants to measure"));

    files.write("k.cu", "__global__ void divide(const float* x, float* y) { y[threadIdx.x] = 0; }");
    run.again();
    ASSERT_EQ(run.rows.size(), 2U);
    EXPECT_NE(run.rows.at(0).at("result_id"), first.at(0).at("result_id"));
}

TEST_F(Commands, OneKernelAtATimeFillsOneTable) {
    SweepRun run(
        config("variants = ['']\n" + kernel_table("divide") + kernel_table("other", "entry = 'divide'")),
        "emulator", {"--kernel", "other"});
    EXPECT_EQ(run.row({}).at("kernel"), "other");
    run.again({"--kernel", "divide"});
    EXPECT_EQ(run.rows.size(), 2U);
}

TEST_F(Commands, ReportRebuildsTheTablesFromTheJournal) {
    const SweepRun run(
        config("variants = ['']\n" + kernel_table("=1+1", "entry = 'divide'\n" + divide_reference)),
        "emulator");
    EXPECT_EQ(run.row({}).at("kernel"), "'=1+1");
    std::filesystem::remove(run.folder() / "results.csv");
    EXPECT_EQ(flagsweep({"report", run.folder(), "--metric", "max_ulp"}).status, 0);
    EXPECT_EQ(run.table("results.csv"), run.rows);
    EXPECT_EQ(run.table("error_matrix.csv").at(0).at("'=1+1: y [max_ulp]"), run.row({}).at("max_ulp"));
}

TEST_F(Commands, TheStoredSampleOpensWhole) {
    const auto sample = project_path("results/sample");
    std::filesystem::copy(sample / "journal.jsonl", files.path());
    ASSERT_EQ(flagsweep({"report", files.path()}).status, 0);
    for (const char* table :
         {"results.csv", "error_matrix.csv", "throughput_matrix.csv", "attribution.csv", "summary.csv"}) {
        // Each line keeps its released cells, and may have new ones after them.
        std::istringstream released(read_file(sample / table));
        std::istringstream now(read_file(files.path() / table));
        std::string line;
        for (std::string old_line; std::getline(released, old_line);) {
            ASSERT_TRUE(std::getline(now, line)) << table;
            EXPECT_THAT(line + ',', ::testing::StartsWith(old_line + ',')) << table;
        }
        EXPECT_FALSE(std::getline(now, line)) << table;
    }
}

TEST_F(Commands, TheConfigInTheManualRuns) {
    const std::string page = read_file(project_path("docs/config.md"));
    const std::size_t start = page.find('\n', page.find("```toml"));
    std::filesystem::create_directory_symlink(project_path("kernels_src"), files.path() / "kernels_src");
    const SweepRun run(
        files.write("configs/manual.toml", page.substr(start, page.find("```", start) - start)), "emulator");
    EXPECT_EQ(select(run.rows, {{"kind", "variant"}, {"status", "ok"}}).size(), 12U);
}

TEST_F(Commands, AnInterruptedRunKeepsItsRowsAndGoesOn) {
    const auto out = files.path() / "out";
    const std::vector<std::string> command{
        "run", config(kernel_table("divide")), "--backend", "emulator", "--jobs", "1", "--out", out};
    Running running(command);
    const auto has_rows = [&] {
        return std::filesystem::exists(out / "journal.jsonl") &&
               read_file(out / "journal.jsonl").find("\"rows\"") != std::string::npos;
    };
    for (int tries = 0; tries < 30000 && !has_rows(); ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    kill(running.process(), SIGTERM);
    EXPECT_EQ(running.wait().status, 143);
    const std::size_t finished = read_csv(out / "results.csv").size();
    EXPECT_GT(finished, 0U);
    EXPECT_LT(finished, 32U);

    std::ofstream(out / "journal.jsonl", std::ios::app) << R"({"format":1,"record":"rows","ke)";
    EXPECT_THAT(flagsweep(command).err, HasSubstr(std::to_string(finished) + " kept"));
    EXPECT_EQ(flagsweep({"report", out}).status, 0);
    EXPECT_EQ(select(read_csv(out / "results.csv"), {{"status", "ok"}}).size(), 32U);
}

}  // namespace
}  // namespace flagsweep::test
