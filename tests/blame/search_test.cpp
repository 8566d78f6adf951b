#include "studies/blame/search.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

namespace flagsweep {
namespace {

using ::testing::ElementsAre;

/// Each item that is left out does its damage, and the sum must stay within `allowed`.
SubsetTest additive(const std::vector<int>& damage, int allowed, std::set<Subset>& asked) {
    return {.passes = [&asked, damage, allowed](const Subset& items) {
        asked.insert(items);
        int sum = 0;
        for (std::size_t item = 0; item < damage.size(); ++item)
            sum += items.contains(item) ? 0 : damage[item];
        return sum <= allowed;
    }};
}

TEST(Search, TakesALogarithmicNumberOfTestsForEachCulprit) {
    for (const Subset& culprits : {Subset{0}, Subset{1023}, Subset{3, 700}, Subset{10, 11, 512, 900}}) {
        std::vector<int> damage(1024);
        for (const std::size_t item : culprits) damage[item] = 1;
        std::set<Subset> asked;
        const PassingSubset found = find_smallest_subset(damage.size(), additive(damage, 0, asked));
        EXPECT_EQ(found.items, culprits);
        EXPECT_TRUE(found.is_smallest);
        EXPECT_LE(asked.size(), 13 * culprits.size());
    }
}

TEST(Search, PrefersOneLargeContributionToSeveralSmallOnes) {
    for (const std::size_t count : {8, 100}) {
        std::vector<int> damage(count);
        damage[0] = damage[1] = damage[2] = 1;
        damage[6] = 3;
        std::set<Subset> asked;
        const PassingSubset found = find_smallest_subset(count, additive(damage, 3, asked));
        EXPECT_THAT(found.items, ElementsAre(6));
        EXPECT_TRUE(found.is_smallest);
    }
}

TEST(Search, AnnouncesEachStepOfABisectionBeforeItAsks) {
    std::set<Subset> announced{{}, {77}};
    const SubsetTest test{.passes =
                              [&](const Subset& items) {
                                  EXPECT_TRUE(announced.contains(items));
                                  return items.contains(77);
                              },
                          .expect = [&](const Subset& items) { announced.insert(items); },
                          .lookahead = 4};
    EXPECT_THAT(find_smallest_subset(256, test).items, ElementsAre(77));
    EXPECT_LE(announced.size(), 2 + 2 * 15);
}

TEST(Search, ClaimsTheSmallestOnlyWhereItIs) {
    EXPECT_TRUE(rc::check([] {
        auto damage = *rc::gen::container<std::vector<int>>(*rc::gen::inRange(1, 45), rc::gen::inRange(0, 9));
        damage[0] += 1;
        int left = 0;
        for (const int each : damage) left += each;
        const int allowed = *rc::gen::inRange(std::max(0, left - 30), left);
        std::set<Subset> asked;
        const SubsetTest test = additive(damage, allowed, asked);
        const PassingSubset found = find_smallest_subset(damage.size(), test);
        RC_ASSERT(test.passes(found.items));
        RC_ASSERT(prune_subset(found.items, test) == found.items);
        std::ranges::sort(damage, std::greater{});
        std::size_t fewest = 0;
        while (left > allowed) left -= damage[fewest++];
        RC_ASSERT(!found.is_smallest || found.items.size() == fewest);
    }));
}

TEST(Search, EndsOnAPassingSubsetWhateverTheTestAnswers) {
    EXPECT_TRUE(rc::check([](std::uint64_t salt) {
        constexpr std::size_t count = 12;
        const SubsetTest test{.passes = [&](const Subset& items) {
            std::uint64_t hash = salt;
            for (const std::size_t item : items) hash = (hash ^ (item + 1)) * 0x9e3779b97f4a7c15;
            return items.size() == count || (!items.empty() && hash >> 62 == 0);
        }};
        RC_ASSERT(test.passes(find_smallest_subset(count, test).items));
    }));
}

}  // namespace
}  // namespace flagsweep
