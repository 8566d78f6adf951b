#include "report/explanation.hpp"

#include "journal/journal.hpp"
#include "report/terminal.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// A baseline, and a variant with other bits that seems twice as fast.
class SeeminglyFaster : public ::testing::Test {
protected:
    SeeminglyFaster() {
        variant.variant = "ftz=true";
        variant.flags->ftz = true;
        variant.code_id = variant.result_id = "other";
        variant.difference = Difference{.count = 1, .max_ulp = 1};
        variant.timing->median_us = 5;
        variant.speedup = {2, 1.9, 2.1};
    }

    std::string said() const {
        const Rows rows{&baseline, &variant};
        return closing_table(rows, default_metric) + explain(analyse(rows), false);
    }

    Row baseline{.kernel = "k",
                 .case_name = "k",
                 .output = "y",
                 .variant = "default",
                 .flags = MathFlags{},
                 .result_id = "first",
                 .deterministic = true,
                 .difference = Difference{},
                 .timing = Timing{.median_us = 10},
                 .speedup = Speedup{1, 1, 1},
                 .has_tolerance = true};
    Row variant = baseline;
};

TEST_F(SeeminglyFaster, WinsOnASoundTiming) {
    EXPECT_THAT(said(),
                AllOf(HasSubstr("5.0 us   2x"), HasSubstr("It runs at 2.000 times"),
                      HasSubstr("ftz=true, at 2.000 times (1.900 to 2.100)"), HasSubstr("To set ftz=true")));
}

TEST_F(SeeminglyFaster, TiesWhereTheIntervalHoldsOne) {
    variant.speedup->low = 0.99;
    EXPECT_THAT(said(), AllOf(HasSubstr("5.0 us   tie"), HasSubstr("The speeds tie."),
                              HasSubstr("default: no other is surely faster"), Not(HasSubstr("times"))));
}

TEST_F(SeeminglyFaster, IsSuspectOnAThrottledGpu) {
    variant.conditions.throttled_by = "power";
    EXPECT_THAT(said(),
                AllOf(HasSubstr("5.0 us   suspect"), HasSubstr("suspect (throttled by power) in k"),
                      HasSubstr("default: no other is surely faster; suspect timings left out 1 variant"),
                      Not(HasSubstr("times"))));
}

TEST(Explanation, TheSampleFitsAScreen) {
    const Results results = read_results(project_path("results/sample"));
    const Analysis analysis = analyse(results.rows());
    EXPECT_LE(std::ranges::count(explain(analysis, false), '\n'), 28);
    EXPECT_THAT(explain(analysis, true), AllOf(HasSubstr("sqrt.approx.f32"), HasSubstr("RawKernel")));
}

}  // namespace
}  // namespace flagsweep::test
