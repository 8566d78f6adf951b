#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include "support/environment.hpp"
#include "support/support.hpp"

int main(int argc, char** argv) try {
    // An unknown worker fails here, where running the tests would start workers without end.
    if (argc > 1 && std::string_view(argv[1]).starts_with("__")) {
        flagsweep::test::worker_commands().at(argv[1])();
        return 0;
    }
    // No test, and no program that it starts, sees the user's compile cache.
    const flagsweep::test::ScratchFolder caches;
    setenv("XDG_CACHE_HOME", caches.path().c_str(), 1);
    unsetenv("FLAGSWEEP_CACHE_MB");
    // Property tests are seeded, so that a failure repeats. Set RC_PARAMS to explore further.
    setenv("RC_PARAMS", "seed=1", 0);
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    const auto& tests = *testing::UnitTest::GetInstance();
    constexpr int ctest_skip_status = 77;
    const bool all_skipped = tests.skipped_test_count() > 0 && tests.successful_test_count() == 0;
    return status == 0 && all_skipped ? ctest_skip_status : status;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
