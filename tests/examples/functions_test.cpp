#include <cmath>

#include "examples.hpp"

namespace flagsweep::test {
namespace {

class FunctionExample : public Example {};

TEST_P(FunctionExample, EachPrecisionFlagTouchesItsOwnOperation) {
    const PassingRun sweep = run("rounding", {"--kernel", "operators"});
    const auto ulps = [&](const std::string& output, const std::string& variant) {
        return figure(sweep, {{"output", output}, {"variant", variant}}, "max_ulp");
    };
    const auto between = [](double low, double high) {
        return testing::AllOf(testing::Gt(low), testing::Le(high));
    };
    EXPECT_THAT(ulps("quotient", "default"), between(0.49, 0.5));
    EXPECT_THAT(ulps("quotient", "prec-sqrt=false"), between(0.49, 0.5));
    EXPECT_THAT(ulps("quotient", "prec-div=false"), between(0.5, 2.5));
    EXPECT_THAT(ulps("root", "default"), between(0.49, 0.5));
    EXPECT_THAT(ulps("root", "prec-div=false"), between(0.49, 0.5));
    EXPECT_THAT(ulps("root", "prec-sqrt=false"), between(0.5, 1.5));
}

TEST_P(FunctionExample, DirectedRoundingErrsToItsOwnSideByUnderAnUlp) {
    for (const std::string kernel : {"divide_in_modes", "root_in_modes"}) {
        const PassingRun sweep = run("rounding", {"--kernel", kernel});
        const auto of = [&](const std::string& mode, const std::string& column) {
            return figure(sweep, {{"output", mode}}, column);
        };
        EXPECT_LE(of("nearest", "max_ulp"), 0.5);
        EXPECT_NEAR(of("nearest", "mean_ulp"), 0.25, 0.01);
        for (const std::string mode : {"toward_zero", "up", "down"}) {
            EXPECT_LT(of(mode, "max_ulp"), 1);
            EXPECT_NEAR(of(mode, "mean_ulp"), 0.5, 0.01);
        }
        EXPECT_GT(of("up", "worst_value"), of("up", "worst_reference"));
        EXPECT_LT(of("down", "worst_value"), of("down", "worst_reference"));
        EXPECT_LT(std::abs(of("toward_zero", "worst_value")), std::abs(of("toward_zero", "worst_reference")));
        EXPECT_EQ(select(sweep.rows, {{"diff_count", "0"}}).size(), 16);
    }
}

TEST_P(FunctionExample, FixedPointBeatsF64OnlyNearFullScale) {
    const PassingRun sweep = run("fixed_point");
    const auto error = [&](const std::string& kernel, const std::string& amplitude) {
        return figure(sweep, {{"kernel", kernel}, {"param.amplitude", amplitude}}, "rel_l2_err");
    };
    EXPECT_LT(error("filter_fixed", "1") * 50, error("filter_f64", "1"));
    EXPECT_GT(error("filter_fixed", "1e-06"), 1000 * error("filter_f64", "1e-06"));
    EXPECT_NEAR(error("filter_f64", "1e-06") / error("filter_f64", "1"), 1, 0.2);
    EXPECT_EQ(select(sweep.rows, {{"kernel", "filter_fixed"}, {"diff_count", "0"}}).size(), 4);
    EXPECT_EQ(select(sweep.rows, {{"kernel", "filter_f64"}, {"diff_count", "0"}}).size(), 2);
}

TEST_P(FunctionExample, MathFunctionsKeepTheProgrammingGuidesBounds) {
    const PassingRun sweep = run("math_functions");
    const auto fast = [&](const std::string& function, const std::string& column) {
        return figure(sweep, {{"kernel", function}, {"variant", "use_fast_math"}}, column);
    };
    // The Guide counts ulps from the correctly rounded result, which is up to 0.5 from the true one.
    const std::map<std::string, double> standard_bounds{{"expf", 2}, {"logf", 1}, {"sinf", 2},
                                                        {"cosf", 2}, {"tanf", 4}, {"tanhf", 2},
                                                        {"powf", 4}, {"erff", 2}, {"rsqrtf", 2}};
    for (const auto& [function, bound] : standard_bounds) {
        EXPECT_LE(figure(sweep, {{"kernel", function}}, "max_ulp"), bound + 0.5) << function;
        const bool has_intrinsic = function != "erff" && function != "rsqrtf";
        EXPECT_EQ(fast(function, "max_ulp") > bound + 0.5, has_intrinsic) << function;
    }
    const double worst_argument = std::log(fast("expf", "worst_reference"));
    EXPECT_LE(fast("expf", "max_ulp"), 2.5 + std::floor(std::abs(1.173 * worst_argument)));
    EXPECT_LE(fast("logf", "max_abs_err"), std::exp2(-21.41));
    EXPECT_LE(fast("sinf", "max_abs_err"), std::exp2(-21.41));
    EXPECT_LE(fast("cosf", "max_abs_err"), std::exp2(-21.19));
    EXPECT_LE(fast("tanhf", "max_rel_err"), std::exp2(-11));
}

ON_BOTH_BACKENDS(FunctionExample);

}  // namespace
}  // namespace flagsweep::test
