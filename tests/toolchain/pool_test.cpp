#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/channel.hpp"
#include "toolchain/pooling.hpp"

namespace flagsweep::test {
namespace {

using testing::HasSubstr;

const std::string storing_kernel = "__global__ void k(float* x) { *x = V; }";

CompileRequest storing(int value) {
    return request_for(storing_kernel, {"--define-macro=V=" + std::to_string(value)});
}

/// Keeps the front end busy for minutes, in little memory.
CompileRequest endless_request() {
    std::string text =
        "__host__ __device__ constexpr int spin(int n) { int s = 0; while (n--) s ^= n; return s; }\n";
    for (int i = 0; i < 5'000; ++i)
        text += "static_assert(spin(" + std::to_string(100'000 + i) + ") >= 0, \"\");";
    return request_for(text + "__global__ void k(int* x) { *x = spin(1); }");
}

std::vector<pid_t> child_processes() {
    std::vector<pid_t> children;
    for (const auto& process : std::filesystem::directory_iterator("/proc")) {
        std::ifstream facts(process.path() / "stat");
        pid_t id = 0;
        pid_t parent = 0;
        std::string name;
        char state = 0;
        if (facts >> id >> name >> state >> parent && parent == getpid() && state != 'Z')
            children.push_back(id);
    }
    return children;
}

void wait_until(const std::function<bool()>& condition) {
    for (const auto start = Clock::now(); !condition() && seconds_since(start) < 30;)
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

using Pool = Pooling;

TEST_F(Pool, AHangCostsOnlyItsOwnJob) {
    CompilePool pool(1, 2);
    const auto endless = pool.compile(endless_request(), true);
    const auto start = Clock::now();
    const auto next = pool.compile(storing(1), true);
    EXPECT_EQ(outcome_of([&] { endless.get(); }), "timeout: the compiler did not finish within 2 s");
    EXPECT_LT(seconds_since(start), 3.5);
    EXPECT_EQ(whole(next.get()), whole(compile(storing(1))));
}

TEST_F(Pool, OnlyASecondDeathFailsAJob) {
    CompilePool pool(1, 60);
    const auto kill_compiler = [&](std::size_t number) {
        wait_until([&] { return pool.statistics().processes_started == number; });
        for (const pid_t child : child_processes()) kill(child, SIGSEGV);
    };
    pool.compile(storing(1), true).get();
    kill_compiler(1);
    EXPECT_EQ(whole(pool.compile(storing(2), true).get()), whole(compile(storing(2))));

    const auto endless = pool.compile(endless_request(), true);
    const auto next = pool.compile(storing(3), true);
    kill_compiler(2);
    kill_compiler(3);
    EXPECT_THAT(outcome_of([&] { endless.get(); }), HasSubstr("compile_error: the compiler "));
    EXPECT_EQ(whole(next.get()), whole(compile(storing(3))));
}

TEST_F(Pool, ClosesAtOnceAndLeavesNoProcess) {
    const auto start = Clock::now();
    {
        CompilePool pool(2, 60);
        for (const auto& request : under_all_flags(endless_request())) pool.compile(request, true);
        wait_until([&] { return pool.statistics().processes_started == 2; });
    }
    EXPECT_LT(seconds_since(start), 20);
    EXPECT_THAT(child_processes(), testing::IsEmpty());
}

TEST_F(Pool, ReportsEachFailureAsThePlainPathDoes) {
    CompilePool pool(2, 60);
    for (const char* text : {"__global__ void k(float* x) { *x = y; }", "__global__ void k(float* x);",
                             "#include <cuda_fp16.h>\n\n__global__ void k(half* x) { *x = y; }",
                             "\n#include <cuda/nothing>\n__global__ void k(cuda::thing* x) {}"}) {
        auto requests = under_all_flags(request_for(text));
        requests.resize(4);
        std::vector<std::shared_future<Module>> jobs;
        jobs.reserve(requests.size());
        for (const auto& request : requests) jobs.push_back(pool.compile(request, true));
        const std::string plain = outcome_of(requests[0]);
        EXPECT_THAT(plain, testing::StartsWith("compile_error: "));
        for (const auto& job : jobs) EXPECT_EQ(outcome_of([&] { job.get(); }), plain);
    }
}

TEST_F(Pool, ServesSeveralThreadsAndPausesForEach) {
    CompilePool pool(2, 60);
    std::atomic<int> actions = 0;
    std::vector<std::jthread> devices(3);
    for (auto& device : devices) {
        device = std::jthread([&] {
            for (int value = 0; value < 3; ++value) {
                const auto job = pool.compile(storing(value), false);
                pool.while_idle([&] {
                    EXPECT_EQ(++actions, 1);
                    const double busy_s = pool.statistics().busy_s;
                    std::this_thread::sleep_for(std::chrono::milliseconds(30));
                    EXPECT_EQ(pool.statistics().busy_s, busy_s);
                    --actions;
                });
                EXPECT_EQ(job.get().ptx, "");
            }
        });
    }
    devices.clear();
    EXPECT_EQ(pool.statistics().compiled, 3);
    EXPECT_THROW(pool.while_idle([] { throw std::runtime_error("stop"); }), std::runtime_error);
    EXPECT_NE(pool.compile(storing(4), true).get().ptx, "");
}

TEST_F(Pool, WarmsUpOnlyIfTheCacheCannotServe) {
    const auto started_by_warm_up = [](CacheUse cache, std::size_t expected) {
        CompilePool pool(2, 60, cache);
        pool.warm_up();
        wait_until([&] { return pool.statistics().processes_started == expected; });
        pool.compile(storing(1), true).get();
        return pool.statistics().processes_started;
    };
    EXPECT_EQ(started_by_warm_up(CacheUse::read_and_write, 2), 2);
    EXPECT_EQ(started_by_warm_up(CacheUse::read_and_write, 0), 0);
    EXPECT_EQ(started_by_warm_up(CacheUse::refresh, 2), 2);
}

}  // namespace
}  // namespace flagsweep::test
