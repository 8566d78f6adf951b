#include "results/report/explanation.hpp"

#include <rapidcheck.h>

#include <regex>
#include <sstream>

#include "results/journal/journal.hpp"
#include "results/report/csv.hpp"
#include "results/report/terminal.hpp"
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
        variant.tolerance = ToleranceUse{0.5, "diff_max_ulp", 2};
        variant.difference = Difference{.count = 1, .max_ulp = 1};
        variant.timing->median_us = 5;
        variant.speedup = {2, 1.9, 2.1};
    }

    std::string said() const {
        const Rows rows{&baseline, &variant};
        return std::regex_replace(closing_table(rows, default_metric) + explain(analyse(rows), false),
                                  std::regex("\n +"), " ");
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
                              HasSubstr("default; no other is surely faster"), Not(HasSubstr("times"))));
}

TEST_F(SeeminglyFaster, IsSuspectOnAThrottledGpu) {
    variant.conditions.throttled_by = "power";
    EXPECT_THAT(said(),
                AllOf(HasSubstr("5.0 us   suspect"), HasSubstr("suspect (throttled by power) in k"),
                      HasSubstr("default; no other is surely faster; suspect timings left out 1 variant"),
                      Not(HasSubstr("times"))));
}

TEST_F(SeeminglyFaster, IsNotSafeWithoutATolerance) {
    variant.has_tolerance = false;
    EXPECT_THAT(said(), AllOf(HasSubstr("Safe flags: none"), HasSubstr("Fastest safe variant: default"),
                              Not(HasSubstr("To set"))));
}

TEST_F(SeeminglyFaster, IsMarkedInTheMatrixWhereItsTimingIsSuspect) {
    const auto matrix = [&] {
        return render_csv(throughput_matrix({&baseline, &variant}), CsvDialect::decimal_point);
    };
    EXPECT_EQ(matrix(), "variant,k [runs/s]\ndefault,100000\nftz=true,200000\n");
    variant.conditions.shared = true;
    EXPECT_EQ(matrix(),
              "variant,k [runs/s],suspect_timings\ndefault,100000,\nftz=true,200000,k (another process used "
              "the GPU)\n");
}

TEST_F(SeeminglyFaster, FitsAHundredColumnsWhateverTheNames) {
    EXPECT_TRUE(rc::check([&] {
        const auto name = [] {
            return *rc::gen::container<std::string>(
                *rc::gen::inRange(1, 300), rc::gen::elementOf(std::string("abcdefghijklmnopqrstuvwxyz= ")));
        };
        baseline.case_name = variant.case_name = name();
        baseline.output = variant.output = name();
        variant.variant = name();
        variant.status = Status::out_of_tolerance;
        const Rows rows{&baseline, &variant};
        std::istringstream text(closing_table(rows, "nonfinite_mismatches") +
                                answer_text(analyse(rows), true));
        for (std::string line; std::getline(text, line);) RC_ASSERT(line.size() <= 100U);
    }));
}

TEST(Explanation, TheSampleOpensWithItsWorstNews) {
    const Results results = read_results(project_path("results/sample"));
    const Analysis analysis = analyse(results.rows());
    const std::string text = explain(analysis, false);
    EXPECT_THAT(text, ::testing::StartsWith(
                          "ftz=true takes tiny_axpy out of tolerance.\n\ntiny_axpy: use_fast_math"));
    EXPECT_LE(std::ranges::count(text.substr(0, text.find("Findings")), '\n'),
              11 * 4);  // eleven lines a kernel
    EXPECT_THAT(explain(analysis, true), AllOf(HasSubstr("sqrt.approx.f32"), HasSubstr("RawKernel")));
}

}  // namespace
}  // namespace flagsweep::test
