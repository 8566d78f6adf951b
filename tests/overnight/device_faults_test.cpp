#include <set>
#include <sstream>

#include "cli/sample_kernels.hpp"
#include "overnight/stored.hpp"
#include "support/environment.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string acting_source = R"(
#define QUOTE(word) #word
#define SCRIPT(word) QUOTE(mock:word)
__device__ char act[] = SCRIPT(ACT);
__global__ void k(const float* x, float* y) { y[0] = act[threadIdx.x]; }
)";

std::string mock_library_path() {
    const char* usual = std::getenv("LD_LIBRARY_PATH");
    return (std::filesystem::canonical("/proc/self/exe").parent_path() / "mock_gpu").string() +
           (usual != nullptr ? std::string(":") + usual : "");
}

/// The real binary and NVRTC, on the driver in tests/mock_gpu.
class MockDevices : public ::testing::Test {
protected:
    std::filesystem::path config(const std::string& variants, const std::string& more = "",
                                 const std::string& timeout_s = "60") const {
        files.write("k.cu", acting_source);
        return files.write("sweep.toml", "variants = [" + variants + "]\n[run]\ntimeout_s = " + timeout_s +
                                             "\n" + kernel_table("k", more));
    }

    /// With the programs in the cache, a short timeout cannot catch a compiler.
    void compile_beforehand(const std::string& variants) const {
        state.write("free_bytes", "10000");
        const SweepRun run(config(variants), "gpu");
        std::filesystem::remove(state.path() / "free_bytes");
    }

    std::size_t launches_of(const std::string& text) const {
        const std::string log = read_file(state.path() / "launches");
        std::size_t count = 0;
        for (auto at = log.find(text); at != std::string::npos; at = log.find(text, at + 1)) ++count;
        return count;
    }

    static std::vector<std::string> statuses(const SweepRun& run) {
        std::vector<std::string> found(run.rows.size());
        std::ranges::transform(run.rows, found.begin(), [](const Record& row) { return row.at("status"); });
        return found;
    }

    ScratchFolder files;
    ScratchFolder state;
    ScopedVariable driver{"LD_LIBRARY_PATH", mock_library_path()};
    ScopedVariable state_folder{"MOCK_GPU", state.path()};
};

TEST_F(MockDevices, AProgramHangsOnceUntilItsTimeoutChanges) {
    const std::string first = "'-DACT=rest', '-DACT=hang', '-DACT=fault', '-DACT=hang -fmad=false'";
    const std::string all = first + ", '-DACT=hang -prec-div=false', '-DACT=work'";
    compile_beforehand(all);
    SweepRun run(config(first, "", "0.2"), "gpu");
    config(all, "", "0.2");
    run.again();
    EXPECT_THAT(statuses(run), ElementsAre("ok", "timeout", "crash", "timeout", "timeout", "ok"));
    EXPECT_EQ(launches_of("hang"), 1U);
    EXPECT_EQ(launches_of("fault"), 1U);
    EXPECT_EQ(run.rows.back().at("speedup"), "1");

    config(all, "", "0.3");
    run.again();
    EXPECT_THAT(run.finished.err, HasSubstr("4 variants to measure"));
    EXPECT_EQ(launches_of("hang"), 2U);
}

TEST_F(MockDevices, AHangWhileTimingHasTheSameDeadline) {
    const std::string variants = "'-DACT=rest', '-DACT=tire', '-DACT=work'";
    compile_beforehand(variants);
    const SweepRun run(config(variants, "", "0.2"), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("ok", "timeout", "ok"));
    EXPECT_THAT(run.rows.at(1).at("message"), HasSubstr("within 0.2 s"));

    state.write("users", "2");
    SweepRun shared(config(variants, "", "0.2"), "gpu");
    EXPECT_THAT(shared.finished.out, HasSubstr("the next run tries again"));
}

TEST_F(MockDevices, ALostDeviceLeavesTheRestPending) {
    // A hang ends the variants that are timed together.
    const std::string variants = "'-DACT=rest', '-DACT=hang', '-DACT=burn', '-DACT=work'";
    compile_beforehand(variants);
    SweepRun run(config(variants, "", "0.2"), "gpu");
    EXPECT_EQ(run.finished.status, 3);
    EXPECT_THAT(run.finished.err, HasSubstr("lost device 0 (Mock A)"));
    EXPECT_THAT(statuses(run), ElementsAre("ok", "timeout"));

    std::filesystem::remove(state.path() / "gone0");
    state.write("repaired", "");
    run.again();
    EXPECT_THAT(statuses(run), ElementsAre("ok", "timeout", "ok", "ok"));
}

TEST_F(MockDevices, AnErrorIsTheKernelsTheMachinesOrOurOwn) {
    const std::tuple<const char*, const char*, const char*, const char*> errors[] = {
        {"721", "crash", "CUDA error 721", "0 variants to measure"},
        {"720", "launch_error", "CUDA error 720", "0 variants to measure"},
        {"214", "launch_error", "CUDA error 214", "1 variant to measure"},
        {"400", "crash", "This is a bug in flagsweep", "0 variants to measure"}};
    for (const auto& [code, status, message, on_resuming] : errors) {
        state.write("fault", code);
        SweepRun run(config("'-DACT=fault'"), "gpu");
        EXPECT_THAT(statuses(run), ElementsAre(status));
        EXPECT_THAT(run.rows.at(0).at("message"), HasSubstr(message));
        run.again();
        EXPECT_THAT(run.finished.err, HasSubstr(on_resuming)) << code;
    }
}

TEST_F(MockDevices, LaunchesNeverBlockAndAShareOfTheGpuIsNamed) {
    const SweepRun usual(config("'-DACT=rest'"), "gpu");
    const ScopedVariable blocking("CUDA_LAUNCH_BLOCKING", "1");
    const ScopedVariable share("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "50");
    const SweepRun run(config("'-DACT=rest'"), "gpu");
    EXPECT_NEAR(number(run.rows.at(0), "time_us"), number(usual.rows.at(0), "time_us"), 1);
    EXPECT_THAT(run.finished.err, HasSubstr("CUDA_LAUNCH_BLOCKING=1 is ignored"));
    EXPECT_THAT(run.finished.err, HasSubstr("PERCENTAGE=50 is set, and may change the times"));
}

TEST_F(MockDevices, ADeviceThatMiscountsIsNotUsed) {
    state.write("miscounts", "");
    const SweepRun run(config("'-DACT=rest'"), "gpu");
    EXPECT_EQ(run.finished.status, 3);
    EXPECT_THAT(run.finished.err, HasSubstr("wrong answer to a known sum"));
    EXPECT_TRUE(run.rows.empty());
}

TEST_F(MockDevices, AnOldDriverIsAnErrorAndNoChangeOfBackEnd) {
    state.write("version", "11080");
    const Finished finished = flagsweep({"run", config("'-DACT=rest'"), "--out", files.path() / "out"});
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.err, HasSubstr("driver supports CUDA 11.8, and NVRTC is from CUDA 1"));
}

TEST_F(MockDevices, RowsThatLackedMemoryAreTriedAgain) {
    state.write("free_bytes", "10000");
    SweepRun run(config("'-DACT=rest', '-DACT=work'"), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("launch_error", "launch_error"));
    EXPECT_THAT(run.finished.out, HasSubstr("the next run tries again"));
    std::filesystem::remove(state.path() / "free_bytes");
    run.again();
    EXPECT_THAT(statuses(run), ElementsAre("ok", "ok"));
}

TEST_F(MockDevices, TimingsCarryTheConditionsAndLeaveOutTheEvents) {
    SweepRun run(config("'-DACT=rest'"), "gpu");
    EXPECT_NEAR(number(run.row({}), "time_us"), 100, 1e-3);
    EXPECT_EQ(run.row({}).at("samples"), "7");
    EXPECT_EQ(run.row({}).at("sm_clock_mhz"), "1500");
    EXPECT_EQ(run.row({}).at("temperature_c"), "61");
    EXPECT_EQ(run.row({}).at("timing_warning"), "");
    for (const auto& [reasons, users, warning] : {std::tuple("1", "1", ""),
                                                  {"4", "1", "throttled by power"},
                                                  {"72", "1", "throttled by temperature"},
                                                  {"0", "2", "another process used the GPU"}}) {
        state.write("reasons", reasons);
        state.write("users", users);
        run.again({"--fresh"});
        EXPECT_EQ(run.row({}).at("timing_warning"), warning);
    }
}

TEST_F(MockDevices, VariantsShareTheBaselinesTurnsInRounds) {
    const std::string variants = "'-DACT=rest', '-DACT=work', '-DACT=play'";
    compile_beforehand(variants);
    const SweepRun run(config(variants), "gpu");
    std::istringstream log(read_file(state.path() / "launches"));
    std::set<std::vector<std::string>> orders;
    for (int round = 0; round < 1 + 7; ++round) {
        std::vector<std::string> order(3);
        for (std::string& line : order) std::getline(log, line);
        EXPECT_THAT(order, ::testing::UnorderedElementsAre("0 rest", "0 work", "0 play")) << round;
        orders.insert(order);
    }
    EXPECT_GT(orders.size(), 2U);
    EXPECT_EQ(launches_of("work"), 1U + 7U);
    EXPECT_LT(number(run.rows.at(1), "speedup_low"), 1);
    EXPECT_GT(number(run.rows.at(1), "speedup_high"), 1);
}

TEST_F(MockDevices, AFaultInALaterTurnIsThatProgramsAlone) {
    const std::string variants = "'-DACT=rest', '-DACT=work', '-DACT=trip', '-DACT=play'";
    compile_beforehand(variants);
    const SweepRun run(config(variants), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("ok", "ok", "crash", "ok"));
    EXPECT_EQ(launches_of("trip"), 6U);
    EXPECT_EQ(run.rows.at(3).at("samples"), "7");
    EXPECT_EQ(run.rows.at(3).at("speedup"), "1");
}

TEST_F(MockDevices, ANewWorkerRestoresTheInputsThatKernelsChange) {
    const std::string variants = "'-DACT=spoil', '-DACT=spoil2', '-DACT=hang', '-DACT=spoil3'";
    compile_beforehand(variants);
    const SweepRun run(config(variants, "", "0.2"), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("ok", "ok", "timeout", "ok"));
    EXPECT_EQ(select(run.rows, {{"deterministic", "true"}, {"diff_count", "0"}}).size(), 3U);
}

TEST_F(MockDevices, TimingsFromBeforeALostWorkerAreTakenAgain) {
    const std::string variants = "'-DACT=rest', '-DACT=trip'";
    compile_beforehand(variants);
    state.write("users", "2");
    const SweepRun run(config(variants), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("ok", "crash"));
    EXPECT_EQ(run.rows.front().at("samples"), "7");
    EXPECT_EQ(run.rows.front().at("timing_warning"), "another process used the GPU");
}

TEST_F(MockDevices, AProgramThatLacksMemoryBesideOthersRunsAfterThem) {
    const std::string variants = "'-DACT=rest', '-DACT=work', '-DACT=play', '-DACT=read'";
    compile_beforehand(variants);
    state.write("most_modules", "3");  // flagsweep's own, the baseline and one more
    const SweepRun run(config(variants), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("ok", "ok", "ok", "ok"));
    EXPECT_EQ(run.rows.at(3).at("speedup"), "1");
}

TEST_F(MockDevices, TimedRunsAreCheckedToo) {
    const SweepRun run(config("'-DACT=rest', '-DACT=waver', '-DACT=stray', '-DACT=work'"), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("ok", "ok", "crash", "ok"));
    EXPECT_EQ(run.rows.at(0).at("deterministic"), "true");
    EXPECT_EQ(run.rows.at(1).at("deterministic"), "false");
    EXPECT_THAT(run.rows.at(2).at("message"), HasSubstr("wrote element 64 of 'y'"));
}

TEST_F(MockDevices, ABaselineThatFailsLaterCostsNoOtherRow) {
    const std::string variants = "'-DACT=age', '-DACT=work', '-DACT=rest'";
    compile_beforehand(variants);
    for (const char* lifetime : {"9", "10"}) {
        state.write("lifetime", lifetime);
        SweepRun run(config("'-DACT=age'", "", "0.2"), "gpu");
        config(variants, "", "0.2");
        run.again();
        EXPECT_THAT(statuses(run), ElementsAre("ok", "ok", "ok"));
        EXPECT_THAT(run.rows.at(1).at("message"), HasSubstr("the baseline failed while it was timed"));
        EXPECT_EQ(run.rows.at(1).at("speedup"), "");
        EXPECT_NE(run.rows.at(1).at("time_us"), "");
    }
}

TEST_F(MockDevices, ABaselineThatFailsAmongItsVariantsIsNoYardstickForThem) {
    const std::string variants = "'-DACT=trip', '-DACT=work'";
    compile_beforehand(variants);
    const SweepRun run(config(variants), "gpu");
    EXPECT_THAT(statuses(run), ElementsAre("crash", "ok"));
    EXPECT_EQ(run.rows.at(1).at("diff_count"), "");
    EXPECT_EQ(run.rows.at(1).at("speedup"), "");
    EXPECT_EQ(run.rows.at(1).at("samples"), "7");
}

TEST_F(MockDevices, OthersFinishTheSweepWhenOneIsLost) {
    const auto cases =
        config("'-DACT=rest', '-DACT=work'", "params = { n = [1, 2, 3, 4, 5, 6], m = [1, 2, 3, 4] }");
    SweepRun run(cases, "gpu", {"--devices", "0,1"});
    EXPECT_EQ(select(run.rows, {{"status", "ok"}}).size(), 48U);
    EXPECT_GT(launches_of("0 work"), 0U);
    EXPECT_GT(launches_of("1 work"), 0U);

    state.write("gone0", "");
    run.again({"--devices", "0,1", "--fresh"});
    EXPECT_EQ(run.finished.status, 3);
    EXPECT_EQ(stored_rows(run.folder()).size(), 96U);

    run.again({"--devices", "1,2"});
    EXPECT_THAT(run.finished.err, HasSubstr("different models, Mock A and Mock B"));
    run.again({"--devices", "3"});
    EXPECT_EQ(run.finished.status, 3);
    EXPECT_THAT(run.finished.err, HasSubstr("there is no GPU 3: the driver shows 3 GPUs"));
}

}  // namespace
}  // namespace flagsweep::test
