#include "base/parallel.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <latch>

namespace flagsweep {
namespace {

class Parallel : public ::testing::Test {
protected:
    void SetUp() override { limit_threads(4); }
    void TearDown() override { limit_threads(0); }
};

TEST_F(Parallel, NestedLoopsVisitEachIndexOnce) {
    EXPECT_TRUE(rc::check([] {
        const auto side = *rc::gen::inRange<std::size_t>(0, 40);
        const auto piece = *rc::gen::inRange<std::size_t>(1, 9);
        std::vector<std::atomic<int>> visits(side * side);
        parallel_for(side, 1, [&](std::size_t row, std::size_t /*end*/) {
            parallel_for(side, piece, [&](std::size_t begin, std::size_t end) {
                for (std::size_t column = begin; column < end; ++column) ++visits[row * side + column];
            });
        });
        RC_ASSERT(std::ranges::all_of(visits, [](int count) { return count == 1; }));
    }));
}

TEST_F(Parallel, LoopsSideBySideEachGetAllThreadsEvenAfterAFailure) {
    EXPECT_THROW(parallel_for(8, 1, [](std::size_t, std::size_t) { throw std::range_error("piece"); }),
                 std::range_error);
    std::latch all_running(std::ptrdiff_t{3} * 4);
    const auto meet = [&](bool in_background) {
        if (in_background) work_in_background();
        parallel_for(4, 1, [&](std::size_t, std::size_t) { all_running.arrive_and_wait(); });
    };
    const std::array loops{std::async(std::launch::async, meet, false),
                           std::async(std::launch::async, meet, false),
                           std::async(std::launch::async, meet, true)};
    for (const auto& loop : loops)
        EXPECT_EQ(loop.wait_for(std::chrono::seconds(60)), std::future_status::ready);
}

}  // namespace
}  // namespace flagsweep
