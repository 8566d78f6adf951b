#include "metrics/timing.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace flagsweep {
namespace {

TEST(Timing, IsTheMedianAndTheQuartilesSpread) {
    const Timing timing = summarise_times(std::vector<double>{12, 8, 10, 1000, 9});
    EXPECT_EQ(timing.median_us, 10);
    EXPECT_EQ(timing.noise, 0.3);
    EXPECT_FALSE(summarise_times(std::vector<double>{5}).noise);
}

TEST(Timing, IntervalsHoldTheTruthNineteenTimesInTwenty) {
    std::mt19937 random(1);
    std::lognormal_distribution<double> noise(0, 0.1);
    int paired_hits = 0;
    int unpaired_hits = 0;
    int steady_hits = 0;
    constexpr int trials = 2000;
    for (int trial = 0; trial < trials; ++trial) {
        std::vector<double> baseline(7 + trial % 30);
        std::vector<double> variant(baseline.size());
        for (double& time : baseline) time = 150 * noise(random);
        for (double& time : variant) time = 100 * noise(random);
        const auto holds = [](const Speedup& speedup) {
            return speedup.low.value() <= 1.5 && 1.5 <= speedup.high.value() ? 1 : 0;
        };
        paired_hits += holds(paired_speedup(baseline, variant, 0));
        steady_hits += holds(speedup_over_steady(baseline, variant, 0));
        unpaired_hits += holds(unpaired_speedup(baseline, variant));
    }
    EXPECT_GE(paired_hits, 0.95 * trials);
    EXPECT_LE(paired_hits, 0.99 * trials);
    EXPECT_GE(steady_hits, 0.95 * trials);
    EXPECT_GE(unpaired_hits, 0.95 * trials);
}

TEST(Timing, UncertaintyIsTheWiderSideOfTheInterval) {
    EXPECT_EQ(median_uncertainty(std::vector<double>{10, 9, 10, 13, 10, 10, 10}), 3);
    EXPECT_EQ(median_uncertainty(std::vector<double>(5, 10)), HUGE_VAL);
}

TEST(Timing, ADriftThatOneFreshSampleShowsIsNoSlowdown) {
    const std::vector<double> baseline{100, 100, 100, 100, 100, 100, 100, 103};
    EXPECT_GE(speedup_over_steady(baseline, std::vector<double>(7, 103), 0).high.value(), 1);
}

TEST(Timing, OneTickOfTheClockIsNoDifference) {
    const Speedup speedup = paired_speedup(std::vector<double>(9, 5.25), std::vector<double>(9, 5.0), 0.5);
    EXPECT_LT(speedup.low.value(), 1);
    EXPECT_DOUBLE_EQ(paired_speedup(std::vector<double>(9, 1), std::vector<double>(9, 10), 0.5).high.value(),
                     0.15);
    EXPECT_FALSE(paired_speedup(std::vector<double>(5, 2), std::vector<double>(5, 1), 0).low);
}

}  // namespace
}  // namespace flagsweep
