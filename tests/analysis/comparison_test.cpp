#include "results/analysis/comparison.hpp"

#include <rapidcheck.h>

#include <cmath>

#include "support/support.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

class TwoRuns : public ::testing::Test {
protected:
    /// "error! bits": the row's changes, with a mark on each regression.
    std::string changes() {
        found = compare(old_run, new_run, gates);
        std::string words;
        for (const RowChange& item : found.rows) {
            for (std::size_t index = 0; index < item.changes.size(); ++index)
                words.append(words.empty() ? "" : " ")
                    .append(to_string(item.changes[index]))
                    .append(index < item.regressions ? "!" : "");
        }
        return words;
    }

    Snapshot old_run{.rows = {{.case_name = "k",
                               .output = "y",
                               .variant = "default",
                               .backend = "gpu",
                               .status = Status::ok,
                               .result_id = "r1",
                               .deterministic = true,
                               .error = Figure{1e-7},
                               .time_us = Figure{1000},
                               .time_noise = Figure{0.001},
                               .samples = 100}}};
    Snapshot new_run = old_run;
    SnapshotRow& before = old_run.rows[0];
    SnapshotRow& after = new_run.rows[0];
    Gates gates{.max_slowdown = 1, .max_error_ratio = 2};
    Comparison found;
};

TEST_F(TwoRuns, OnlyAWorseStatusIsARegression) {
    EXPECT_EQ(changes(), "");
    after.status = Status::out_of_tolerance;
    EXPECT_EQ(changes(), "status!");
    before.status = Status::crash;
    EXPECT_EQ(changes(), "status");
    after.status = Status::timeout;
    EXPECT_EQ(changes(), "status");
}

TEST_F(TwoRuns, AnErrorIsGatedByItsRatio) {
    after.result_id = "r2";
    after.error = Figure{2e-7};
    EXPECT_EQ(changes(), "error bits");
    for (const double error : {2.1e-7, HUGE_VAL}) {
        after.error = Figure{error};
        EXPECT_EQ(changes(), "error! bits");
    }
    before.error = after.error;
    EXPECT_EQ(changes(), "bits");
    before.error = Figure{0};
    after.error = Figure{1e-30};
    EXPECT_EQ(changes(), "error! bits");
    gates = {};
    EXPECT_EQ(changes(), "error bits");
}

TEST_F(TwoRuns, ARowThatLostItsReferenceMissesTheGate) {
    after.error.reset();
    EXPECT_EQ(changes(), "error!");
}

TEST_F(TwoRuns, WhatRoundingCouldExplainIsNoRegression) {
    after.result_id = "r2";
    before.error = Figure{1e-7, 0.5e-7};
    after.error = Figure{2.9e-7};
    EXPECT_EQ(changes(), "error bits");
    EXPECT_EQ(found.rounded_away, 1U);
    after.error = Figure{3.1e-7};
    EXPECT_EQ(changes(), "error! bits");
}

TEST_F(TwoRuns, ABareZeroIsExactUnlessTheBitsAreEqual) {
    before.error = Figure{0, 0.5};
    EXPECT_EQ(changes(), "");
    EXPECT_EQ(found.rounded_away, 1U);
    after.result_id = "r2";
    EXPECT_EQ(changes(), "error! bits");
}

TEST_F(TwoRuns, EqualBitsHaveAnotherErrorOnlyUnderAnotherReference) {
    after.error = Figure{1.001e-7};
    EXPECT_EQ(changes(), "");
    before.error = Figure{0};
    EXPECT_EQ(changes(), "error!");
}

TEST_F(TwoRuns, BitsThatVaryAnywayAreNoChange) {
    after.result_id = "r2";
    after.error = Figure{1.1e-7};
    after.deterministic = false;
    EXPECT_EQ(changes(), "determinism");
    before.deterministic = false;
    EXPECT_EQ(changes(), "");
    EXPECT_EQ(found.varying, 1U);
}

TEST_F(TwoRuns, DriftBetweenTightRunsIsNoSlowdown) {
    EXPECT_TRUE(rc::check([&] {
        const double time = std::pow(10, *rc::gen::inRange(2, 60) / 10.0);
        const auto drifted = [&] {
            return Figure{time + *rc::gen::inRange(-95, 96) / 100.0 * std::max(0.5, time / 100)};
        };
        before.time_us = drifted();
        after.time_us = drifted();
        RC_ASSERT(changes().empty());
    }));
}

TEST_F(TwoRuns, ASlowdownMustBeBeyondNoiseAndGate) {
    after.time_us = Figure{1040};
    EXPECT_EQ(changes(), "slower!");
    gates.max_slowdown = 1.05;
    EXPECT_EQ(changes(), "slower");
    after.time_us = Figure{1200};
    EXPECT_EQ(changes(), "slower!");
    after.time_noise = Figure{0.4};
    EXPECT_EQ(changes(), "");
    after.time_us = Figure{500};
    EXPECT_EQ(changes(), "faster");
}

TEST_F(TwoRuns, ASuspectTimingIsNeitherGatedNorAWin) {
    before.timing_warning = "throttled by power";
    after.time_us = Figure{2000};
    EXPECT_EQ(changes(), "slower");
    after.time_us = Figure{500};
    EXPECT_EQ(changes(), "");
    EXPECT_EQ(found.suspect, 1U);
}

TEST_F(TwoRuns, RowsAreMatchedByName) {
    after.variant = "ftz=true";
    EXPECT_EQ(changes(), "missing! added");
    new_run.rows.push_back(new_run.rows[0]);
    EXPECT_THAT(input_error_of([&] { changes(); }),
                HasSubstr("two rows have the case 'k' and the variant 'ftz=true'"));
}

TEST_F(TwoRuns, ATableKnowsLessOfTheEnvironmentThanAJournal) {
    old_run.environment = {{"device", "H100"}, {"nvrtc", "12.4"}, {"blis", "0.9"}};
    old_run.config_text = "seed = 1\nn = 4\n";
    new_run.environment = {{"device", "H200"}, {"blis", "0.9"}};
    changes();
    ASSERT_EQ(found.environment.size(), 1U);
    EXPECT_EQ(found.environment[0].after, "H200");
    new_run.config_text = "seed = 1\nn = 8\n";
    changes();
    ASSERT_EQ(found.environment.size(), 3U);
    EXPECT_EQ(found.environment[1].name, "nvrtc");
    EXPECT_EQ(found.environment[2].name, "config, from line 2");
    EXPECT_EQ(found.environment[2].after, "n = 8");
}

}  // namespace
}  // namespace flagsweep::test
