#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "base/channel.hpp"
#include "cli/sample_kernels.hpp"
#include "overnight/stored.hpp"
#include "support/environment.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

/// Shared programs, a fault, a compile error and a bug that `promote` shares: all that a row can inherit
/// from those before it.
const std::string mixed_source = R"(
__global__ void mixed(const float* x, float* y) {
    float sum = 0;
    for (int round = 0; round < ROUNDS; ++round) sum += x[threadIdx.x] / (3.0f + round);
    if (threadIdx.x < 63 || ROUNDS % 2 == 0) y[threadIdx.x] = sum;
#if FAULT == 1
    y[64] = 0;
#elif FAULT == 2
    this does not compile;
#endif
}
)";

const std::string mixed_config =
    "variants = ['', '-prec-sqrt=false', '-DFAULT=1', '-prec-div=false', '-DFAULT=2', '-DFAULT=1 "
    "-prec-sqrt=false',\n"
    "            '-prec-div=false -prec-sqrt=false', '-ftz=true']\n" +
    kernel_table("mixed", "defines = { ROUNDS = [2000, 2001] }\nreference = { op = 'promote' }");

std::vector<pid_t> children_of(pid_t parent) {
    std::vector<pid_t> children;
    std::error_code gone;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", gone)) {
        std::string name;
        char state = 0;
        pid_t process = 0;
        pid_t its_parent = 0;
        if (std::ifstream(entry.path() / "stat") >> process >> name >> state >> its_parent &&
            its_parent == parent)
            children.push_back(process);
    }
    return children;
}

bool is_running(pid_t process) {
    std::string name;
    char state = 0;
    return std::ifstream("/proc/" + std::to_string(process) + "/stat") >> process >> name >> state &&
           state != 'Z';
}

bool eventually(const std::function<bool()>& holds) {
    for (const auto start = Clock::now(); seconds_since(start) < 60; std::this_thread::sleep_for(2ms)) {
        if (holds()) return true;
    }
    return false;
}

class Resume : public ::testing::Test {
protected:
    std::vector<std::string> command(const std::string& out,
                                     const std::vector<std::string>& more = {}) const {
        std::vector<std::string> words{"run",  files.path() / "sweep.toml", "--backend", "emulator", "--out",
                                       at(out)};
        words.insert(words.end(), more.begin(), more.end());
        return words;
    }

    std::filesystem::path at(const std::string& out) const { return files.path() / out; }

    void write(const std::string& source, const std::string& config) const {
        files.write("k.cu", source);
        files.write("sweep.toml", config);
    }

    /// Leaves the first lines of the journal alone in its folder, as a kill would.
    void cut_journal(const std::string& from, const std::string& to, std::size_t lines) const {
        std::string journal = read_file(journal_path(at(from)));
        std::size_t end = 0;
        for (std::size_t line = 0; line < lines; ++line) end = journal.find('\n', end) + 1;
        std::filesystem::create_directories(at(to));
        replace_file(journal_path(at(to)), journal.substr(0, end + 30));
    }

    ScratchFolder files;
};

TEST_F(Resume, FromEveryRowGivesTheTablesOfAnUndisturbedRun) {
    write(mixed_source, mixed_config);
    ASSERT_EQ(flagsweep(command("whole")).status, 1);
    ASSERT_THAT(all_tables(at("whole")), HasSubstr("promote shares the kernel's bug (unwritten_output)"));
    ASSERT_EQ(stored_rows(at("whole")).size(), 16U);
    for (std::size_t kept = 8; kept <= 16; ++kept) {
        const std::string out = "from" + std::to_string(kept);
        cut_journal("whole", out, 1 + kept);
        EXPECT_THAT(flagsweep(command(out)).err, HasSubstr(std::to_string(kept) + " kept"));
        EXPECT_EQ(all_tables(at(out)), all_tables(at("whole"))) << kept;
        EXPECT_EQ(stored_rows(at(out)).size(), 16U);
    }
}

/// FLAGSWEEP_KILLS=100 makes it the long form.
TEST_F(Resume, RandomKillsLoseRepeatAndChangeNothing) {
    const char* asked = std::getenv("FLAGSWEEP_KILLS");
    const int kills = asked != nullptr ? std::stoi(asked) : 8;
    write(mixed_source, mixed_config);
    flagsweep(command("whole"));
    const auto start = Clock::now();
    flagsweep(command("whole", {"--fresh"}));
    std::signal(SIGHUP, SIG_DFL);  // under nohup the runs would inherit its being ignored
    std::mt19937 random(1);
    std::uniform_real_distribution<double> moment_s(0, 0.6 * seconds_since(start));
    const std::array signals{SIGKILL, SIGKILL, SIGTERM, SIGKILL, SIGINT, SIGKILL, SIGHUP};

    for (int killed = 0, round = 0; killed < kills; ++round) {
        const std::string out = "round" + std::to_string(round);
        for (int status = 0; status != 1;) {
            const std::size_t before = stored_rows(at(out)).size();
            Running running(command(out));
            if (killed < kills) std::this_thread::sleep_for(std::chrono::duration<double>(moment_s(random)));
            const std::vector<pid_t> children = children_of(running.process());
            const int signal = asked != nullptr ? SIGKILL : signals.at(killed % signals.size());
            if (killed < kills) kill(running.process(), signal);
            status = running.wait().status;
            ASSERT_THAT(status, ::testing::AnyOf(1, 128 + signal));
            killed += status == 1 ? 0 : 1;
            ASSERT_GE(stored_rows(at(out)).size(), before);
            ASSERT_TRUE(eventually([&] { return std::ranges::none_of(children, is_running); }));
        }
        EXPECT_EQ(stored_rows(at(out)).size(), 16U);
        EXPECT_EQ(all_tables(at(out)), all_tables(at("whole")));
    }
}

TEST_F(Resume, AFullDiskStopsTheRunAndLosesNothing) {
    write(mixed_source, mixed_config);
    flagsweep(command("whole"));
    cut_journal("whole", "full", 0);
    // Padding brings the journal near a size limit that the workers' shared memory stays under.
    constexpr rlim_t room = 2 << 20;
    replace_file(journal_path(at("full")), std::string(room - 6000, ' ') + '\n');
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{room, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    Running running(command("full"));
    setrlimit(RLIMIT_FSIZE, &usual);
    const Finished stopped = running.wait();
    EXPECT_EQ(stopped.status, 3);
    EXPECT_THAT(stopped.err, HasSubstr("cannot write"));
    EXPECT_THAT(stored_rows(at("full")).size(), ::testing::AllOf(::testing::Gt(0U), ::testing::Lt(16U)));

    EXPECT_EQ(flagsweep(command("full")).status, 1);
    EXPECT_EQ(stored_rows(at("full")).size(), 16U);
    EXPECT_EQ(all_tables(at("full")), all_tables(at("whole")));
}

TEST_F(Resume, AStoppedFreshRunKeepsTheOldRowsAndGoesOn) {
    write(divide_source, "variants = ['', '-prec-div=false', '-ftz=true']\n" + kernel_table("divide"));
    flagsweep(command("out"));
    const std::string tables = all_tables(at("out"));
    flagsweep(command("out", {"--fresh"}));
    cut_journal("out", "out", 6);
    EXPECT_THAT(flagsweep({"report", at("out")}).out, HasSubstr("unfinished: 2 variants not measured yet"));
    EXPECT_EQ(all_tables(at("out")), tables);
    EXPECT_EQ(flagsweep({"compare", at("out") / "results.csv", at("out")}).status, 1);
    EXPECT_THAT(flagsweep({"merge", at("out"), "--out", at("merged")}).out, HasSubstr("missing: 2 of 3"));
    EXPECT_THAT(
        flagsweep(command("out", {"--fresh"})).err,
        HasSubstr("2 variants to measure on emulated H100; 1 kept from the --fresh run that was stopped"));
    EXPECT_THAT(flagsweep(command("out", {"--fresh"})).err, HasSubstr("3 variants to measure"));
}

TEST_F(Resume, AnEditMeasuresItsOwnKernelAgainAndNoOther) {
    const auto table = [](const std::string& name, const std::string& input) {
        return "[[kernel]]\nname = '" + name + "'\nentry = 'divide'\nsource = '" + name +
               ".cu'\ngrid = 1\nblock = 2\nargs = [{ name = 'x', type = 'f32', " + input +
               " }, { name = 'y', type = 'f32', shape = 2, role = 'out' }]\n";
    };
    files.write("a.cu", "#include \"outer.h\"\n");
    files.write("outer.h", "#include \"inner.h\"\n");
    files.write("inner.h", divide_source);
    files.write("b.cu", divide_source);
    files.write("x.csv", "1.5,2.5\n");
    files.write("sweep.toml",
                "variants = ['']\n" + table("a", "values = [1, 2]") + table("b", "file = 'x.csv'"));
    const auto measured_by = [&](const std::vector<std::string>& options = {}) {
        const std::size_t before = stored_rows(at("out")).size();
        EXPECT_EQ(flagsweep(command("out", options)).status, 0);
        std::string kernels;
        for (const RowsRecord& record : stored_rows(at("out"))) kernels += record.rows.front().kernel;
        return kernels.substr(before);
    };
    EXPECT_EQ(measured_by(), "ab");
    EXPECT_EQ(measured_by({"--jobs", "7"}), "");
    files.write("inner.h", "__global__ void divide(const float* x, float* y) { y[threadIdx.x] = 1; }");
    EXPECT_EQ(measured_by(), "a");
    files.write("x.csv", "1.5,3.5\n");
    EXPECT_EQ(measured_by(), "b");
    EXPECT_EQ(read_csv(at("out") / "results.csv").size(), 2U);
    const ScopedVariable for_nvrtc("NVRTC_DISABLE_PCH", "1");
    EXPECT_EQ(measured_by(), "ab");
}

TEST_F(Resume, TablesFollowTheRunWhileAVariantHangsAndTheFolderIsLocked) {
    write(
        "__global__ void k(const float* x, float* y) { y[threadIdx.x] = 1; while (*(volatile float*)x < "
        "HANG); }",
        "variants = ['-DHANG=0']\n" + kernel_table("k", "params = { old = 1 }"));
    flagsweep(command("out"));
    files.write("sweep.toml", "variants = ['-DHANG=0', '-DHANG=9']\n" + kernel_table("k"));
    Running running(command("out"));
    ASSERT_TRUE(eventually([&] { return stored_rows(at("out")).size() == 2; }));
    EXPECT_THAT(read_file(at("out") / "results.csv"), ::testing::Not(HasSubstr("param.old")));
    EXPECT_TRUE(eventually([&] { return read_csv(at("out") / "results.csv").size() == 1; }));

    const Finished second = flagsweep(command("out"));
    EXPECT_EQ(second.status, 2);
    EXPECT_THAT(second.err, HasSubstr("another flagsweep is writing"));

    const std::vector<pid_t> children = children_of(running.process());
    EXPECT_FALSE(children.empty());
    kill(running.process(), SIGKILL);
    running.wait();
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(children, is_running); }));
}

TEST_F(Resume, AnEditDuringTheRunIsNamed) {
    write(mixed_source, mixed_config);
    Running running(command("out", {"--no-cache"}));
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(journal_path(at("out"))); }));
    files.write("k.cu", mixed_source + "// edited");
    EXPECT_THAT(running.wait().err, HasSubstr("changed during the run"));
}

TEST_F(Resume, AReferenceAndAHostLibraryHaveADeadline) {
    const std::string rest = R"toml(
[[kernel]]
name = "product"
libraries = ["blis", "serial"]
reference = { op = "gemm", a = "A", b = "A", c = "C" }
args = [
  { name = "A", type = "f32", shape = [200, 200], init = "uniform(-1, 1)" },
  { name = "C", type = "f32", shape = [200, 200], role = "out" },
]
)toml" + kernel_table("divide", "variants = ['']\n" + divide_reference);
    write(divide_source, "[run]\nreference_timeout_s = 1e-9\n" + rest);
    EXPECT_EQ(flagsweep(command("out")).status, 1);
    const auto rows = read_csv(at("out") / "results.csv");
    EXPECT_EQ(select(rows, {{"status", "timeout"}}).size(), 3U);
    EXPECT_THAT(only(rows, {{"kernel", "divide"}}).at("message"),
                HasSubstr("no reference: its computation did not finish within 1e-09 s"));
    EXPECT_THAT(flagsweep(command("out")).err, HasSubstr("0 variants to measure"));

    files.write("sweep.toml", rest);
    EXPECT_EQ(flagsweep(command("out")).status, 0);
}

class Floods : public OnBackend {};

TEST_P(Floods, OfPrintfCostNoMemoryAndNoOtherRow) {
    const SweepRun run = sweep(R"(
__global__ void k(const float* x, float* y) {
    for (int line = 0; line < LINES; ++line) printf("%200d\n", line);
    y[threadIdx.x] = x[threadIdx.x];
})",
                               "variants = ['-DLINES=0', '-DLINES=1000', '-DLINES=1']\n" + kernel_table("k"));
    EXPECT_EQ(select(run.rows, {{"status", "ok"}}).size(), 3U) << run.finished.out;
    const std::string printed = read_file(run.folder() / "kernel_output.txt");
    EXPECT_LT(printed.size(), 20000U);
    EXPECT_THAT(printed, HasSubstr("LINES=1\n" + std::string(199, ' ') + "0\n"));
}

ON_BOTH_BACKENDS(Floods);

}  // namespace
}  // namespace flagsweep::test
