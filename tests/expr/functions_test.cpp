#include "expr/functions.hpp"

#include <array>
#include <cmath>
#include <random>

#include "support/support.hpp"

namespace flagsweep {
namespace {

double nearest_double(const MathFunction& function, const std::array<double, 3>& x) {
    return function.precise(std::array{Real(x[0]), Real(x[1]), Real(x[2])}.data()).to_double();
}

void expect_forms_agree(const MathFunction& function, const std::array<double, 3>& x) {
    const double wanted = nearest_double(function, x);
    const auto label = [&] { return testing::Message() << function.name << ' ' << x[0] << ' ' << x[1]; };
    ASSERT_THAT(correctly_rounded(function, x.data()), testing::NanSensitiveDoubleNear(wanted, 0)) << label();
    if (function.fast == nullptr) return;
    const double allowed = std::isfinite(wanted) ? function.fast_ulps * 0x1p-52 * std::fabs(wanted) : 0;
    ASSERT_THAT(function.fast(x.data()), testing::NanSensitiveDoubleNear(wanted, allowed + 1e-320))
        << label();
}

TEST(MathFunctions, AgreeInEveryPrecision) {
    std::mt19937_64 random(1);
    const auto draw = [&] { return std::ldexp(static_cast<std::int64_t>(random()), -56 - random() % 16); };
    for (const MathFunction& function : math_functions())
        for (int k = 0; k < 300; ++k) expect_forms_agree(function, {draw(), draw(), draw()});
}

TEST(MathFunctions, AgreeOnSpecialValues) {
    const std::array values{0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -3.0, HUGE_VAL, -HUGE_VAL, std::nan("")};
    for (const MathFunction& function : math_functions())
        for (const double a : values)
            for (const double b : values) expect_forms_agree(function, {a, b, 1});
}

TEST(MathFunctions, GiveKnownValues) {
    EXPECT_NEAR(nearest_double(*find_math_function("normcdf"), {1.96}), 0.9750021048517795, 1e-15);
    EXPECT_EQ(nearest_double(*find_math_function("sinpi"), {-1.25}), std::sqrt(0.5));
    EXPECT_EQ(nearest_double(*find_math_function("cospi"), {0.75}), -std::sqrt(0.5));
    EXPECT_EQ(nearest_double(*find_math_function("rsqrtf"), {-0.0}), -HUGE_VAL);
    EXPECT_EQ(find_math_function("exp3"), nullptr);
}

}  // namespace
}  // namespace flagsweep
