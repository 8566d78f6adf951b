#include "results/analysis/analysis.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <ctime>
#include <functional>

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

Analysis analysis_of(const std::vector<Row>& rows) {
    Rows pointers(rows.size());
    std::ranges::transform(rows, pointers.begin(), [](const Row& row) { return &row; });
    return analyse(pointers);
}

int itself(int bits) { return bits; }

TEST(Attribution, NamesExactlyTheFlagsThatMatter) {
    EXPECT_TRUE(rc::check([](std::uint8_t code_mask, std::uint8_t result_mask) {
        result_mask &= code_mask;
        const auto rows = all_variants([&](int bits) { return bits & code_mask; },
                                       [&](int bits) { return bits & result_mask; });
        const auto found = analysis_of(rows).attributions;
        for (int k = 0; k < 5; ++k) {
            const Verdict quiet =
                (code_mask >> k & 1) != 0 ? Verdict::no_result_change : Verdict::no_code_change;
            RC_ASSERT(to_string(found[k].verdict) ==
                      to_string((result_mask >> k & 1) != 0 ? Verdict::changes_result : quiet));
            RC_ASSERT(found[k].only_with.empty());
        }
        const auto distinct = analysis_of(rows).distinct_results;
        for (const DistinctResult& result : distinct)
            RC_ASSERT(result.simplest->variant == result.simplest->result_id);
    }));
}

TEST(Attribution, NamesInteractions) {
    const auto rows = all_variants(itself, [](int bits) { return (bits & 0b10010) == 0b10010 ? 1 : 0; });
    const auto found = analysis_of(rows).attributions;
    EXPECT_EQ(found[1].only_with, "fast_intrinsics=true");
    EXPECT_EQ(found[4].only_with, "prec_div=false");
    EXPECT_EQ(found[4].from->variant, "2");
    EXPECT_EQ(found[5].flag, "use_fast_math");
    EXPECT_EQ(found[5].verdict, Verdict::changes_result);
}

TEST(Attribution, OneVaryingRowClearsEveryFlag) {
    auto rows = all_variants([](int bits) { return bits & 1; }, itself);
    rows[31].deterministic = false;
    const auto found = analysis_of(rows).attributions;
    EXPECT_EQ(found[0].verdict, Verdict::noise);
    EXPECT_EQ(found[1].verdict, Verdict::no_code_change);
    EXPECT_TRUE(analysis_of(rows).distinct_results.empty());
}

TEST(Attribution, AChangeFarAboveTheSpreadIsTheFlags) {
    auto rows = all_variants(itself, itself);
    for (std::size_t bits = 0; bits < rows.size(); ++bits) {
        rows[bits].deterministic = false;
        rows[bits].spread = 1e-7;
        rows[bits].difference = Difference{.count = bits,
                                           .rel_l2_err = bits == 0    ? 0
                                                         : bits >= 16 ? 1e-4
                                                                      : 2e-7};
    }
    EXPECT_EQ(analysis_of(rows).attributions[4].verdict, Verdict::changes_result);
    EXPECT_EQ(analysis_of(rows).attributions[0].verdict, Verdict::noise);
    // A race's spread has no typical size.
    rows[0].diagnoses = {{cause::race}};
    EXPECT_EQ(analysis_of(rows).attributions[4].verdict, Verdict::noise);
}

TEST(Attribution, SaysWhichVariantsToAddAndJudgesFurtherFlags) {
    auto rows = all_variants(itself, itself);
    rows = {rows[0], rows[30], rows[0]};
    rows[2].axes = {{"flag.maxrregcount", "32"}};
    rows[2].code_id = "other";
    const auto found = analysis_of(rows).attributions;
    EXPECT_EQ(found[3].verdict, Verdict::not_isolated);
    EXPECT_EQ(found[3].add_variant, "ftz=true");
    EXPECT_EQ(found[5].flag, "maxrregcount");
    EXPECT_EQ(found[5].verdict, Verdict::no_result_change);
    EXPECT_EQ(found[6].verdict, Verdict::changes_result);
}

/// The first variants, the baseline among them, with these speed-ups.
std::vector<Row> timed_variants(const std::vector<Speedup>& speedups) {
    auto rows = all_variants(itself, itself);
    rows.resize(speedups.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[index].speedup = speedups[index];
        rows[index].has_tolerance = true;
        rows[index].tolerance = ToleranceUse{0.5, "diff_max_ulp", 2};
        rows[index].difference = Difference{.count = index, .max_ulp = 1};
    }
    return rows;
}

TEST(Summary, TheFastestMustPassAndBeSurelyFaster) {
    auto rows = timed_variants({{1, 1, 1}, {1.5, 0.9, 2}, {3, 2.9, 3.1}, {1.2, 1.1, 1.3}});
    rows[2].status = Status::out_of_tolerance;
    const Analysis analysis = analysis_of(rows);
    EXPECT_EQ(analysis.summaries[1].speed, Speed::tie);
    EXPECT_EQ(analysis.summaries[2].cases_failed, 1U);
    EXPECT_EQ(analysis.choices.at(0).variant->variant, "3");
    EXPECT_EQ(analysis.choices.at(0).tied, 1U);
    rows[3].status = Status::crash;
    EXPECT_EQ(analysis_of(rows).choices.at(0).variant->variant, "0");
}

TEST(Summary, ASuspectTimingIsNoWin) {
    auto rows = timed_variants({{1, 1, 1}, {2, 1.9, 2.1}, {1.2, 1.1, 1.3}});
    rows[1].conditions.shared = true;
    const Analysis analysis = analysis_of(rows);
    EXPECT_EQ(analysis.summaries[1].speed, Speed::suspect);
    EXPECT_EQ(analysis.attributions[0].speed, Speed::suspect);
    EXPECT_EQ(analysis.attributions[1].speed, Speed::faster);
    EXPECT_EQ(analysis.choices.at(0).variant->variant, "2");
    EXPECT_EQ(analysis.choices.at(0).suspect, 1U);
    rows[0].status = Status::out_of_tolerance;
    EXPECT_EQ(analysis_of(rows).choices.at(0).variant->variant, "2");
}

TEST(Summary, NoSoundVariantSurelyBeatsTheChoice) {
    EXPECT_TRUE(rc::check([] {
        std::vector<Speedup> speedups{{1, 1, 1}};
        for (int count = 0; count < 8; ++count) {
            const double ratio = *rc::gen::inRange(70, 140) / 100.0;
            const double blur = *rc::gen::inRange(101, 120) / 100.0;
            speedups.push_back({ratio, ratio / blur, ratio * blur});
        }
        auto rows = timed_variants(speedups);
        for (Row& row : rows) row.conditions.shared = *rc::gen::inRange(0, 4) == 1;
        const Choice choice = analysis_of(rows).choices.at(0);
        RC_ASSERT(choice.variant == rows.data() ||
                  (choice.speedup->low > 1 && !choice.variant->conditions.shared));
        for (const Row& row : rows)
            RC_ASSERT(row.conditions.shared || row.speedup->low <= choice.speedup->high);
    }));
}

TEST(Analysis, AHundredThousandRowsTakeUnderTwoSeconds) {
    std::vector<Row> rows;
    const auto one_case = all_variants(itself, [](int bits) { return bits & 9; });
    for (int index = 0; index < 3125; ++index) {
        for (const Row& row : one_case) rows.emplace_back(row).case_name = "k n=" + std::to_string(index);
    }
    const std::clock_t start = std::clock();
    const Analysis analysis = analysis_of(rows);
    EXPECT_EQ(analysis.attributions.size(), 3125U * 6);
    EXPECT_EQ(analysis.distinct_results.size(), 3125U * 4);
    EXPECT_EQ(analysis.summaries.at(0).cases, 3125U);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << "analysis took " << seconds << " CPU-seconds\n";
#ifndef __SANITIZE_ADDRESS__  // the limit is for the product's own build
    EXPECT_LT(seconds, 2);
#endif
}

}  // namespace
}  // namespace flagsweep
