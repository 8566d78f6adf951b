#include "metrics/timing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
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
        unpaired_hits += holds(unpaired_speedup(baseline, variant));
    }
    EXPECT_GE(paired_hits, 0.95 * trials);
    EXPECT_LE(paired_hits, 0.99 * trials);
    EXPECT_GE(unpaired_hits, 0.95 * trials);
}

TEST(Timing, UncertaintyIsTheWiderSideOfTheInterval) {
    EXPECT_EQ(median_uncertainty(std::vector<double>{10, 9, 10, 13, 10, 10, 10}), 3);
    EXPECT_EQ(median_uncertainty(std::vector<double>(5, 10)), HUGE_VAL);
}

TEST(Timing, TheSpeedupIsTheMiddleOfAllPairwiseMeans) {
    std::mt19937 random(2);
    for (const std::size_t pairs : {1, 6, 9, 10, 25}) {
        std::vector<double> ratios(pairs);
        for (double& ratio : ratios)
            ratio = std::round(std::lognormal_distribution<double>(3, 0.3)(random)) / 16;
        std::vector<double> means;
        for (std::size_t i = 0; i < pairs; ++i)
            for (std::size_t j = 0; j <= i; ++j) means.push_back(std::sqrt(ratios[i] * ratios[j]));
        std::ranges::sort(means);
        const Speedup found = paired_speedup(ratios, std::vector<double>(pairs, 1), 0);
        EXPECT_EQ(found.ratio, means[(means.size() - 1) / 2]);
        if (pairs != 10) continue;
        // Of the 1,024 ways to give ten ranks their signs, 19 sum to 7 or less, and 25 to 8 or less.
        EXPECT_EQ(found.low, means[7]);
        EXPECT_EQ(found.high, means[means.size() - 8]);
    }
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
