#include <sys/resource.h>

#include "base/failures.hpp"
#include "cli/sample_kernels.hpp"
#include "support/environment.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

std::string product_of(const std::string& type, const std::string& side, const std::string& depth,
                       const std::string& library) {
    return "[[kernel]]\nname = 'gemm'\nreference = { op = 'gemm', a = 'a', b = 'b', c = 'c' }\nlibraries = "
           "['" +
           library + "']\nparams = { real = '" + type + "', n = " + side + ", k = " + depth + R"( }
args = [{ name = 'a', type = 'real', shape = ['n', 'k'], init = 'uniform(-1, 1)' },
        { name = 'b', type = 'real', shape = ['k', 'n'], init = 'uniform(-1, 1)' },
        { name = 'c', type = 'real', shape = ['n', 'n'], role = 'out' }])";
}

TEST(Surroundings, OpenMpCannotTakeThreadsFromBlis) {
    const ScratchFolder files;
    const auto config = files.write("k.toml", product_of("f32", "400", "400", "blis"));
    const ScopedVariable most("OMP_NUM_THREADS", "2");
    for (const auto& [name, value] :
         {std::pair{"OMP_DYNAMIC", "true"}, {"OMP_THREAD_LIMIT", "3"}, {"OMP_MAX_ACTIVE_LEVELS", "0"}}) {
        const ScopedVariable setting(name, value);
        const SweepRun run(config, "emulator", {"--jobs", "8"});
        ASSERT_EQ(run.finished.status, 0) << name << run.finished.err;
        EXPECT_LT(number(run.rows.at(0), "rel_l2_err"), 1e-6);
    }
}

TEST(Surroundings, ALimitOfTheShellIsNamed) {
    const ScratchFolder files;
    files.write("k.cu", divide_source);
    const auto config = files.write("k.toml", kernel_table("divide"));
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{500 << 10, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    Running running({"run", config, "--backend", "emulator", "--out", files.path() / "out"});
    setrlimit(RLIMIT_FSIZE, &usual);
    const Finished finished = running.wait();
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.err, HasSubstr("File too large; `ulimit -f` allows 500.0 KiB"));
}

TEST(Surroundings, AreNotBlamedForFlagsweepsOwnBugs) {
    EXPECT_FALSE(is_the_machines(std::out_of_range("map::at")));
    EXPECT_THAT(describe_failure(std::out_of_range("map::at")),
                HasSubstr("internal error: map::at. This is a bug in flagsweep"));
    EXPECT_TRUE(is_the_machines(std::bad_alloc()));
    EXPECT_THAT(describe_failure(std::bad_alloc()), HasSubstr("out of host memory"));
    EXPECT_TRUE(
        is_the_machines(std::filesystem::filesystem_error("", std::make_error_code(std::errc::io_error))));
}

TEST(GpuSurroundings, BlockingLaunchesDoNotReachTheTimes) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    files.write("k.cu", divide_source);
    const auto config = files.write("k.toml", "variants = ['']\n" + kernel_table("divide"));
    const SweepRun usual(config, "gpu");
    const ScopedVariable blocking("CUDA_LAUNCH_BLOCKING", "1");
    const SweepRun run(config, "gpu");
    EXPECT_THAT(run.finished.err, HasSubstr("CUDA_LAUNCH_BLOCKING=1 is ignored"));
    EXPECT_LT(number(run.rows.at(0), "time_us"), 1.5 * number(usual.rows.at(0), "time_us"));
}

/// A deep, narrow product is split along k. One rounding to f16 errs by 2.1e-4 in the mean square.
TEST(GpuSurroundings, CublasRoundsAHalfProductOnce) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    const SweepRun run(files.write("k.toml", product_of("f16", "64", "16384", "cublas")), "gpu");
    EXPECT_LT(number(run.rows.at(0), "rel_l2_err"), 2.4e-4);
}

}  // namespace
}  // namespace flagsweep::test
