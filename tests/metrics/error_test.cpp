#include "metrics/error.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>

#include "base/parallel.hpp"
#include "support/arrays.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

using Numbers = std::vector<long double>;

TrueValues truth_of(const Numbers& high, const Numbers& low = {}) {
    return {.high = array_of(ElementType::f64, high), .low = array_of(ElementType::f64, low)};
}

/// Measures the pairs once as they are and once four times over, which takes the vector path.
ErrorStatistics errors_of(ElementType type, const Numbers& values, const Numbers& high,
                          const Numbers& low = {}) {
    const auto fourfold = [](const Numbers& numbers) {
        Numbers repeated;
        for (int i = 0; i < 4; ++i) repeated.insert(repeated.end(), numbers.begin(), numbers.end());
        return repeated;
    };
    auto once = measure_error(array_of(type, values), truth_of(high, low), {});
    const auto many =
        measure_error(array_of(type, fourfold(values)), truth_of(fourfold(high), fourfold(low)), {});
    EXPECT_EQ(many.nonfinite_mismatches, 4 * once.nonfinite_mismatches);
    EXPECT_DOUBLE_EQ(many.max_ulp.value_or(-1), once.max_ulp.value_or(-1));
    EXPECT_DOUBLE_EQ(many.max_rel_err.value_or(-1), once.max_rel_err.value_or(-1));
    EXPECT_DOUBLE_EQ(many.rel_l2_err.value_or(-1), once.rel_l2_err.value_or(-1));
    for (std::size_t bin = 0; bin < once.ulp_histogram.size(); ++bin)
        EXPECT_EQ(many.ulp_histogram.at(bin), 4 * once.ulp_histogram[bin]);
    return once;
}

/// The columns' definitions, in exact arithmetic.
ErrorStatistics exact_errors(const Array& output, const TrueValues& truth,
                             const ElementTolerance& tolerance) {
    const ElementTraits& format = traits(output.type());
    Exact error_squares, reference_squares, max_abs, max_rel, max_ulp, ulp_sum;
    ErrorStatistics expected{.worst = WorstElement{}};
    for (std::size_t i = 0; i < output.size(); ++i) {
        const Exact reference =
            Exact(element_of(truth.high, i)) + (truth.low.size() == 0 ? 0 : element_of(truth.low, i));
        const Exact error = abs(element_of(output, i) - reference);
        const long exponent = std::max<long>(reference.exponent(), format.min_exponent);
        const Exact ulps =
            format.is_float ? error / std::scalbln(1.0L, exponent - format.precision + 1) : error;
        error_squares = error_squares + error * error;
        reference_squares = reference_squares + reference * reference;
        ulp_sum = ulp_sum + ulps;
        std::size_t bin = Exact(0) < ulps ? 1 : 0;
        while (bin > 0 && bin + 1 < ulp_bins && Exact(std::ldexp(0.25L, static_cast<int>(bin))) < ulps) ++bin;
        expected.ulp_histogram.resize(std::max(expected.ulp_histogram.size(), bin + 1));
        ++expected.ulp_histogram[bin];
        max_abs = std::max(max_abs, error);
        max_rel = std::max(max_rel, error / abs(reference));
        if (max_ulp < ulps) expected.worst->index = i;
        max_ulp = std::max(max_ulp, ulps);
        expected.beyond_element_tolerance += tolerance.atol + tolerance.rtol * abs(reference) < error;
    }
    expected.rel_l2_err = sqrt(error_squares / reference_squares).rounded();
    expected.max_abs_err = max_abs.rounded();
    expected.max_rel_err = max_rel.rounded();
    expected.max_ulp = max_ulp.rounded();
    expected.mean_ulp = (ulp_sum / output.size()).rounded();
    return expected;
}

struct Sample {
    Array output;
    TrueValues truth;
};

/// References with exponents in [least, greatest], and outputs a few ulps from them.
Sample noisy_sample(ElementType type, std::size_t count, int least, int greatest) {
    std::mt19937_64 random(count + greatest);
    std::uniform_real_distribution<double> unit(-1, 1);
    const ElementTraits& format = traits(type);
    Numbers values, high, low;
    for (std::size_t i = 0; i < count; ++i) {
        const int exponent = std::uniform_int_distribution(least, greatest)(random);
        const double sign = format.is_signed && i % 3 == 0 ? -1 : 1;
        high.push_back(sign * std::ldexp(1.5 + 0.45 * unit(random), exponent));
        if (format.bytes == 8) low.push_back(std::ldexp(unit(random), exponent - 53));
        values.push_back(high.back() +
                         std::ldexp(unit(random), format.is_float ? exponent - format.precision + 3 : 1));
    }
    return {array_of(type, values), truth_of(high, low)};
}

TEST(Error, AgreesWithExactArithmetic) {
    using enum ElementType;
    const std::vector<std::tuple<ElementType, int, int>> ranges{
        {f16, -26, 14},     {bf16, -135, 126}, {f32, -2, 2},       {f32, -152, 126}, {f64, -2, 2},
        {f64, -1070, 1022}, {f64, 1000, 1022}, {f64, -1000, -990}, {f64, -470, 470}, {i8, 1, 5},
        {u8, 1, 6},         {i16, 1, 13},      {u16, 1, 14},       {i32, 1, 29},     {u32, 1, 30},
        {i64, 40, 61},      {u64, 40, 63}};
    for (const auto& [type, least, greatest] : ranges) {
        SCOPED_TRACE(std::string(traits(type).name) + " up to 2^" + std::to_string(greatest));
        const auto [output, truth] = noisy_sample(type, 1031, least, greatest);
        const ElementTolerance tolerance{.atol = 0.5, .rtol = std::ldexp(1.0, -traits(type).precision)};
        const ErrorStatistics found = measure_error(output, truth, {.element = tolerance});
        const ErrorStatistics expected = exact_errors(output, truth, tolerance);
        for (const auto column :
             {&ErrorStatistics::rel_l2_err, &ErrorStatistics::max_abs_err, &ErrorStatistics::max_rel_err,
              &ErrorStatistics::max_ulp, &ErrorStatistics::mean_ulp})
            EXPECT_NEAR((found.*column).value() / (expected.*column).value(), 1, 1e-12);
        EXPECT_EQ(found.worst.value().index, expected.worst.value().index);
        EXPECT_EQ(found.beyond_element_tolerance, expected.beyond_element_tolerance);
        EXPECT_EQ(found.nonfinite_mismatches, 0);
        EXPECT_EQ(found.ulp_histogram, expected.ulp_histogram);
    }
}

TEST(Error, IsTheSameForAnyThreadCount) {
    const auto [output, truth] = noisy_sample(ElementType::f32, 300'001, -3, 3);
    limit_threads(1);
    const ErrorStatistics one = measure_error(output, truth, {});
    const std::string id = result_id(output);
    limit_threads(3);
    const ErrorStatistics three = measure_error(output, truth, {});
    EXPECT_EQ(result_id(output), id);
    limit_threads(0);
    EXPECT_EQ(one.rel_l2_err, three.rel_l2_err);
    EXPECT_EQ(one.mean_ulp, three.mean_ulp);
    EXPECT_EQ(one.worst.value().index, three.worst.value().index);
    EXPECT_EQ(one.beyond_element_tolerance, 0);
}

TEST(Error, TakesTheUlpFromTheUnroundedReference) {
    EXPECT_EQ(errors_of(ElementType::f32, {1}, {1 - 0x1p-26}).max_ulp, 0.25);
    EXPECT_EQ(errors_of(ElementType::f64, {1}, {1}, {0x1p-55}).max_ulp, 0.125);
    EXPECT_EQ(errors_of(ElementType::f64, {1}, {1}, {-0x1p-55}).max_ulp, 0.25);
    EXPECT_EQ(errors_of(ElementType::f64, {-1}, {-1}, {0x1p-55}).max_ulp, 0.25);
    EXPECT_EQ(errors_of(ElementType::f32, {0}, {0x1p-140}).max_ulp, 512);
    EXPECT_EQ(errors_of(ElementType::boolean, {0, 1}, {1, 1}).mean_ulp, 0.5);
}

TEST(Error, Fp8MayOverflowOrSaturate) {
    EXPECT_EQ(errors_of(ElementType::e4m3, {1.125}, {1}).max_ulp, 1);
    EXPECT_EQ(errors_of(ElementType::e5m2, {0}, {0x1p-17}).max_ulp, 0.5);
    EXPECT_EQ(errors_of(ElementType::e4m3, {448, NAN, NAN}, {512, 465, INFINITY}).nonfinite_mismatches, 0);
    EXPECT_EQ(errors_of(ElementType::e4m3, {448}, {512}).max_ulp, 1);
    EXPECT_EQ(
        errors_of(ElementType::e4m3, {NAN, 448, 416, -448}, {464, INFINITY, 512, 512}).nonfinite_mismatches,
        4);
    EXPECT_EQ(errors_of(ElementType::e5m2, {57344, INFINITY, NAN}, {1e5, 1e5, 1e5}).nonfinite_mismatches, 1);
}

TEST(Error, BinsOfUlpsIncludeTheirUpperEnds) {
    const Numbers truth{1, 1 + 0x1p-24, 1 + 0x1.1p-24, 1 + 0x1p-23, 1 + 0x1p-22, 1 + 0x1.1p-22};
    EXPECT_THAT(errors_of(ElementType::f32, Numbers(6, 1), truth).ulp_histogram,
                ::testing::ElementsAre(1, 1, 2, 1, 1));
}

TEST(Error, HandlesZeroReferences) {
    const ErrorStatistics equal = errors_of(ElementType::f32, {0, -0.0}, {0, 0});
    EXPECT_EQ(equal.rel_l2_err, 0);
    EXPECT_EQ(equal.max_rel_err, 0);
    EXPECT_EQ(equal.max_ulp, 0);

    const ErrorStatistics off = errors_of(ElementType::f32, {0x1p-148}, {0});
    EXPECT_EQ(off.rel_l2_err, HUGE_VAL);
    EXPECT_EQ(off.max_rel_err, HUGE_VAL);
    EXPECT_EQ(off.max_ulp, 2);
    EXPECT_EQ(errors_of(ElementType::f32, {1, 4}, {0, 4}).rel_l2_err, 0.25);
}

TEST(Error, SurvivesTheEndsOfTheRange) {
    const ErrorStatistics huge = errors_of(ElementType::f64, {-DBL_MAX}, {DBL_MAX});
    EXPECT_EQ(huge.rel_l2_err, 2);
    EXPECT_EQ(huge.max_rel_err, 2);
    EXPECT_EQ(errors_of(ElementType::f64, {0x3p-1074}, {0x2p-1074}).rel_l2_err, 0.5);
}

TEST(Error, ComparesNonFiniteValuesWithTheRoundedReference) {
    const auto mismatches = [](ElementType type, long double value, long double high, long double low = 0) {
        return errors_of(type, {value}, {high}, {low}).nonfinite_mismatches;
    };
    using enum ElementType;
    EXPECT_EQ(mismatches(f32, NAN, -NAN), 0);
    EXPECT_EQ(mismatches(f64, INFINITY, INFINITY, NAN), 0);
    EXPECT_EQ(mismatches(f32, -INFINITY, -1e39), 0);
    EXPECT_EQ(mismatches(f16, INFINITY, 65520), 0);
    EXPECT_EQ(mismatches(f16, 65504, 65520, -1e-20), 0);
    EXPECT_EQ(mismatches(f64, DBL_MAX, DBL_MAX), 0);
    EXPECT_EQ(mismatches(f16, 65504, 65520), 1);
    EXPECT_EQ(mismatches(f16, INFINITY, 65519), 1);
    EXPECT_EQ(mismatches(f32, INFINITY, -INFINITY), 1);
    EXPECT_EQ(mismatches(f32, NAN, INFINITY), 1);
    EXPECT_EQ(mismatches(f32, NAN, 1), 1);
    EXPECT_EQ(mismatches(i32, 1, NAN), 1);
}

TEST(Error, CoversFinitePairsOnly) {
    const ErrorStatistics some = errors_of(ElementType::i32, {1, 5, 7}, {NAN, 4, 4});
    EXPECT_EQ(some.mean_ulp, 2);
    EXPECT_EQ(some.worst.value().index, 2);
    const ErrorStatistics none = errors_of(ElementType::f32, {NAN}, {1});
    EXPECT_FALSE(none.rel_l2_err || none.max_ulp || none.worst);
}

TEST(Error, WritesTheWorstElementInDigitsThatRoundTrip) {
    const WorstElement single = errors_of(ElementType::f32, {1, 0.1}, {1, 0.1}).worst.value();
    EXPECT_EQ(single.value, "0.10000000149011612");
    EXPECT_EQ(single.reference, "0.1");
    EXPECT_EQ(errors_of(ElementType::f64, {1}, {1}, {0x1p-60}).worst.value().reference,
              "1.0000000000000000008673617379884");

    const ErrorStatistics integer = errors_of(ElementType::u64, {0x1p64L - 1}, {0x1p64}, {-3});
    EXPECT_EQ(integer.max_ulp, 2);
    EXPECT_EQ(integer.worst.value().value, "18446744073709551615");
    EXPECT_EQ(integer.worst.value().reference, "18446744073709551613");
}

TEST(Difference, CountsBitsAndMeasuresInTheBaselinesUlps) {
    const auto difference = [](ElementType type, const Numbers& values, const Numbers& baseline) {
        const Difference found = measure_difference(array_of(type, values), array_of(type, baseline));
        return std::pair(static_cast<int>(found.count), found.max_ulp);
    };
    using enum ElementType;
    EXPECT_EQ(difference(f32, {1, NAN, INFINITY}, {1, -NAN, INFINITY}), std::pair(0, 0.0));
    EXPECT_EQ(difference(f16, {0.0}, {-0.0}), std::pair(1, 0.0));
    EXPECT_EQ(difference(f32, {1 - 0x1p-24, 2}, {1, 2}), std::pair(1, 0.5));
    EXPECT_EQ(difference(f64, {1, 2}, {1, NAN}), std::pair(1, HUGE_VAL));
    EXPECT_EQ(difference(i64, {0x1p62L + 1, 0x1p62L + 1}, {0x1p62L + 4, 0x1p62L + 1}), std::pair(1, 3.0));
}

TEST(ResultId, FollowsTheBitsWithAllNansAsOne) {
    for (const ElementType type :
         {ElementType::e5m2, ElementType::f16, ElementType::bf16, ElementType::f32, ElementType::f64}) {
        Array poisoned = array_of(type, {0, 1});
        std::fill_n(poisoned.bytes().begin(), traits(type).bytes, std::byte{0xff});
        EXPECT_EQ(result_id(poisoned), result_id(array_of(type, {NAN, 1})));
        EXPECT_NE(result_id(poisoned), result_id(array_of(type, {INFINITY, 1})));
        EXPECT_NE(result_id(array_of(type, {0.0})), result_id(array_of(type, {-0.0})));
    }
    EXPECT_EQ(result_id(array_of(ElementType::e4m3, {-500})), result_id(array_of(ElementType::e4m3, {NAN})));
    EXPECT_NE(result_id(array_of(ElementType::e4m3, {448})), result_id(array_of(ElementType::e4m3, {416})));
    EXPECT_NE(result_id(array_of(ElementType::i32, {-1})), result_id(array_of(ElementType::i32, {-2})));
    EXPECT_THAT(result_id(array_of(ElementType::u8, {1})), testing::MatchesRegex("r[0-9a-f]{16}"));
}

}  // namespace
}  // namespace flagsweep::test
