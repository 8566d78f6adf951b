#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
    // Property tests are seeded, so that a failure repeats. Set RC_PARAMS to explore further.
    setenv("RC_PARAMS", "seed=1", 0);
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    const auto& tests = *testing::UnitTest::GetInstance();
    constexpr int ctest_skip_status = 77;
    const bool all_skipped = tests.skipped_test_count() > 0 && tests.successful_test_count() == 0;
    return status == 0 && all_skipped ? ctest_skip_status : status;
}
