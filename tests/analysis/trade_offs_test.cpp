#include "results/analysis/trade_offs.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <deque>

namespace flagsweep {
namespace {

/// One output, whose baseline has an error of 1.
class TradedOutput {
public:
    TradedOutput() { add("default", 1, 1, 0); }

    Row& add(std::string variant, double error, double speedup, double margin = 0.05) {
        rows.push_back(
            &owned_.emplace_back(Row{.variant = std::move(variant),
                                     .flags = MathFlags{},
                                     .error = ErrorStatistics{.rel_l2_err = error},
                                     .timing = Timing{.median_us = 1 / speedup},
                                     .speedup = Speedup{speedup, speedup - margin, speedup + margin}}));
        return owned_.back();
    }

    std::vector<std::string> best() const {
        std::vector<std::string> labels;
        for (const Row* row : best_trade_offs(rows)) labels.push_back(row->variant);
        return labels;
    }

    Rows rows;

private:
    std::deque<Row> owned_;
};

TEST(TradeOffs, AccuracyIsGivenUpOnlyForASureGain) {
    TradedOutput output;
    output.add("tied", 2, 1.04);
    output.add("a", 1, 1.02);
    output.add("slow and exact", 0, 0.5);
    output.add("fast", 3, 1.5);
    output.add("faster at the same error", 3, 2);
    output.add("throttled", 4, 9).conditions.throttled_by = "power";
    output.add("nan", 0, 9).error->nonfinite_mismatches = 1;
    output.add("cublas", 0, 9).flags.reset();
    EXPECT_THAT(output.best(), testing::ElementsAre("slow and exact", "default", "faster at the same error"));
}

TEST(TradeOffs, NoVariantBeatsAMarkedOneAndEachIsMatchedByOne) {
    EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& draws) {
        TradedOutput output;
        for (const auto& [error, speed] : draws) output.add("v", error % 8, 0.5 + speed / 100.0);
        const Rows best = best_trade_offs(output.rows);
        for (const Row* row : output.rows) {
            bool is_matched = false;
            for (const Row* marked : best) {
                const bool is_faster = row->speedup->low > marked->speedup->high;
                RC_ASSERT(!(is_faster && shown_error(*row) <= shown_error(*marked)));
                is_matched |= !is_faster && shown_error(*marked) <= shown_error(*row);
            }
            RC_ASSERT(is_matched);
        }
    }));
}

}  // namespace
}  // namespace flagsweep
