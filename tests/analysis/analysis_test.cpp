#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <ctime>
#include <functional>

#include "analysis/attribution.hpp"
#include "analysis/summary.hpp"

namespace flagsweep {
namespace {

/// 32 rows of one output. Bit k of a variant's number says that flag k is not at its default.
std::vector<Row> all_variants(const std::function<int(int)>& code, const std::function<int(int)>& result) {
    std::vector<Row> rows;
    for (int bits = 0; bits < 32; ++bits) {
        MathFlags flags;
        for (int k = 0; k < 5; ++k) flags.*math_flags[k].member ^= (bits >> k & 1) != 0;
        rows.push_back({.kernel = "k",
                        .case_name = "k",
                        .variant = std::to_string(bits),
                        .flags = flags,
                        .code_id = std::to_string(code(bits)),
                        .result_id = std::to_string(result(bits)),
                        .deterministic = true});
    }
    return rows;
}

Rows pointers_to(const std::vector<Row>& rows) {
    Rows pointers(rows.size());
    std::ranges::transform(rows, pointers.begin(), [](const Row& row) { return &row; });
    return pointers;
}

int itself(int bits) { return bits; }

TEST(Attribution, NamesExactlyTheFlagsThatMatter) {
    EXPECT_TRUE(rc::check([](std::uint8_t code_mask, std::uint8_t result_mask) {
        result_mask &= code_mask;
        const auto rows = all_variants([&](int bits) { return bits & code_mask; },
                                       [&](int bits) { return bits & result_mask; });
        const auto found = attribute(pointers_to(rows));
        for (int k = 0; k < 5; ++k) {
            const Verdict quiet =
                (code_mask >> k & 1) != 0 ? Verdict::no_result_change : Verdict::no_code_change;
            RC_ASSERT(to_string(found[k].verdict) ==
                      to_string((result_mask >> k & 1) != 0 ? Verdict::changes_result : quiet));
            RC_ASSERT(found[k].only_with.empty());
        }
        for (const DistinctResult& result : distinct_results(pointers_to(rows)))
            RC_ASSERT(result.simplest->variant == result.simplest->result_id);
    }));
}

TEST(Attribution, NamesInteractions) {
    const auto rows = all_variants(itself, [](int bits) { return (bits & 0b10010) == 0b10010 ? 1 : 0; });
    const auto found = attribute(pointers_to(rows));
    EXPECT_EQ(found[1].only_with, "fast_intrinsics=true");
    EXPECT_EQ(found[4].only_with, "prec_div=false");
    EXPECT_EQ(found[4].from->variant, "2");
    EXPECT_EQ(found[5].flag, "use_fast_math");
    EXPECT_EQ(found[5].verdict, Verdict::changes_result);
}

TEST(Attribution, OneVaryingRowClearsEveryFlag) {
    auto rows = all_variants([](int bits) { return bits & 1; }, itself);
    rows[31].deterministic = false;
    const auto found = attribute(pointers_to(rows));
    EXPECT_EQ(found[0].verdict, Verdict::noise);
    EXPECT_EQ(found[1].verdict, Verdict::no_code_change);
    EXPECT_TRUE(distinct_results(pointers_to(rows)).empty());
}

TEST(Attribution, SaysWhichVariantsToAddAndJudgesFurtherFlags) {
    auto rows = all_variants(itself, itself);
    rows = {rows[0], rows[30], rows[0]};
    rows[2].axes = {{"flag.maxrregcount", "32"}};
    rows[2].code_id = "other";
    const auto found = attribute(pointers_to(rows));
    EXPECT_EQ(found[3].verdict, Verdict::not_isolated);
    EXPECT_EQ(found[3].add_variant, "ftz=true");
    EXPECT_EQ(found[5].flag, "maxrregcount");
    EXPECT_EQ(found[5].verdict, Verdict::no_result_change);
    EXPECT_EQ(found[6].verdict, Verdict::changes_result);
}

TEST(Summary, TheFastestMustPassAndBeSurelyFaster) {
    auto rows = all_variants(itself, itself);
    rows.resize(4);
    rows[0].speedup = {1, 1, 1};
    rows[1].speedup = {1.5, 0.9, 2};
    rows[2].speedup = {3, 2.9, 3.1};
    rows[2].status = Status::out_of_tolerance;
    rows[3].speedup = {1.2, 1.1, 1.3};
    const auto summaries = summarise(pointers_to(rows));
    EXPECT_EQ(speed_verdict(summaries[1].speedup), "tie");
    EXPECT_EQ(summaries[2].cases_failed, 1U);
    EXPECT_EQ(fastest_within_tolerance(summaries)->variant->variant, "3");
    rows[3].status = Status::crash;
    EXPECT_EQ(fastest_within_tolerance(summarise(pointers_to(rows)))->variant->variant, "0");
}

TEST(Analysis, AHundredThousandRowsTakeUnderTwoSeconds) {
    std::vector<Row> rows;
    const auto one_case = all_variants(itself, [](int bits) { return bits & 9; });
    for (int index = 0; index < 3125; ++index) {
        for (const Row& row : one_case) rows.emplace_back(row).case_name = "k n=" + std::to_string(index);
    }
    const Rows all = pointers_to(rows);
    const std::clock_t start = std::clock();
    EXPECT_EQ(attribute(all).size(), 3125U * 6);
    EXPECT_EQ(distinct_results(all).size(), 3125U * 4);
    EXPECT_EQ(summarise(all).at(0).cases, 3125U);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << "analysis took " << seconds << " CPU-seconds\n";
#ifndef __SANITIZE_ADDRESS__  // the limit is for the product's own build
    EXPECT_LT(seconds, 2);
#endif
}

}  // namespace
}  // namespace flagsweep
