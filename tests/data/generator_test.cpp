#include "data/generator.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/digest.hpp"
#include "base/parallel.hpp"
#include "data/array_values.hpp"
#include "data/draws.hpp"
#include "data/elements.hpp"
#include "model/small_floats.hpp"
#include "support/support.hpp"

namespace flagsweep {
namespace {

using test::values_of;
using testing::ElementsAre;

Array generated(const std::string& init, ElementType type, std::size_t count, std::uint64_t seed = 1,
                const char* name = "x") {
    Array array(type, {count});
    generate(Expression::parse(init, {"a.toml", 1, 1}), {{"n", 10.0L}, {"kind", "flat"}}, seed, name, array);
    return array;
}

std::vector<double> drawn(const std::string& init, std::size_t count = 100'000) {
    return values_of(generated(init, ElementType::f64, count));
}

std::string init_refusal(const std::string& init, ElementType type) {
    return test::input_error_of([&] { generated(init, type, 300); });
}

/// Kolmogorov's distance, scaled so that 1.95 is exceeded once in a thousand.
double distance_from(std::vector<double> values, double (*cumulative)(double)) {
    std::sort(values.begin(), values.end());
    const auto count = static_cast<double>(values.size());
    double worst = 0;
    for (std::size_t k = 0; k < values.size(); ++k)
        worst = std::max(worst, std::fabs(cumulative(values[k]) - (k + 0.5) / count));
    return worst * std::sqrt(count);
}

double normal_cumulative(double x) { return std::erfc(-x / std::sqrt(2)) / 2; }

TEST(Generator, DrawsTheNamedDistributions) {
    EXPECT_LT(distance_from(drawn("uniform(-1, 3)"), [](double x) { return (x + 1) / 4; }), 1.95);
    EXPECT_LT(distance_from(drawn("normal(5, 2)"), [](double x) { return normal_cumulative((x - 5) / 2); }),
              1.95);
    EXPECT_LT(distance_from(drawn("log_uniform(1e-320, 1e308)"),
                            [](double x) { return (std::log10(x) + 320) / 628; }),
              1.95);
    EXPECT_LT(distance_from(drawn("log_uniform(1, 2)"), [](double x) { return std::log2(x); }), 1.95);
    EXPECT_LT(
        distance_from(drawn("uniform(-DBL_MAX, DBL_MAX) / DBL_MAX"), [](double x) { return (x + 1) / 2; }),
        1.95);
}

TEST(Generator, DrawsAndNeighboursAreIndependent) {
    EXPECT_LT(distance_from(drawn("(normal(0, 1) - normal(0, 1)) / sqrt(2)"), normal_cumulative), 1.95);
    const auto values = drawn("normal(0, 1)");
    std::vector<double> pair_sums;
    for (std::size_t k = 0; k < values.size(); k += 2)
        pair_sums.push_back((values[k] + values[k + 1]) / std::sqrt(2));
    EXPECT_LT(distance_from(pair_sums, normal_cumulative), 1.95);
}

TEST(Generator, WordsArePhiloxs) {
    std::array<std::uint64_t, 2> words{};
    draw_words({0, 0}, 0, words);
    EXPECT_THAT(words,
                ElementsAre(0xca00a0459843d731U, 0x66c24222c9a845b5U));  // its published answer for zeros
}

// A change here changes every user's inputs.
TEST(Generator, BitsArePinned) {
    const auto id = [](const char* init) {
        return short_id('x', digest_of(generated(init, ElementType::f64, 5000).bytes()));
    };
    EXPECT_EQ(id("uniform(-1, 1)"), "x8625da465248790b");
    EXPECT_EQ(id("normal(0, 1)"), "xf82af54529251bfb");
    EXPECT_EQ(id("log_uniform(1e-30, 1e30)"), "x1e8d85535cffd2e5");
    EXPECT_EQ(id("special()"), "x0367cc36da22364e");
    EXPECT_EQ(id("sin(i) * exp(i / 1000) + i ** 0.3"), "x8523fea7e7068480");
}

TEST(Generator, BitsDependOnSeedAndNameAlone) {
    const std::string init = "normal(0, 1) * uniform(0, i)";
    limit_threads(1);
    const auto alone = drawn(init, 200'001);
    limit_threads(5);
    EXPECT_TRUE(drawn(init, 200'001) == alone);
    limit_threads(0);
    EXPECT_EQ(drawn(init, 77), std::vector(alone.begin(), alone.begin() + 77));
    EXPECT_NE(values_of(generated(init, ElementType::f64, 77, 2)), drawn(init, 77));
    EXPECT_NE(values_of(generated(init, ElementType::f64, 77, 1, "y")), drawn(init, 77));
}

TEST(Generator, EveryPrecisionRoundsTheSameNumbers) {
    const std::string init = "log_uniform(1e-45, 1e6) * normal(0, 1)";
    const auto wide = drawn(init, 20'000);
    const Array f32 = generated(init, ElementType::f32, wide.size());
    const Array f16 = generated(init, ElementType::f16, wide.size());
    const Array bf16 = generated(init, ElementType::bf16, wide.size());
    for (std::size_t k = 0; k < wide.size(); ++k) {
        ASSERT_EQ(f32.as<float>()[k], static_cast<float>(wide[k]));
        ASSERT_EQ(f16.as<std::uint16_t>()[k], round_to_f16(wide[k]));
        ASSERT_EQ(bf16.as<std::uint16_t>()[k], round_to_bf16(wide[k]));
    }
}

TEST(Generator, EvaluatesInTheIndex) {
    EXPECT_THAT(drawn("i % 3 - i // 2 + n", 5), ElementsAre(10, 11, 11, 9, 9));
    EXPECT_THAT(drawn("kind == 'flat' ? (i & 1 ? -1 : 0.5) : i", 3), ElementsAre(0.5, -1, 0.5));
    EXPECT_THAT(drawn("fma(i, 2, fma(i, i, fma(1, i, i)))", 3), ElementsAre(0, 5, 12));
    EXPECT_THAT(values_of(generated("i * 10 * 1.1", ElementType::i32, 300)), testing::Contains(11 * 299));
}

TEST(Generator, IntegersStayExactPastDoubles) {
    const Array hashed = generated("i * 0x9e3779b97f4a7c15 % 2**64", ElementType::u64, 600);
    const auto low_bits = drawn("(i * 0x9e3779b97f4a7c15) & 0xff", 600);
    for (std::uint64_t i = 0; i < 600; ++i) {
        ASSERT_EQ(hashed.as<std::uint64_t>()[i], i * 0x9e3779b97f4a7c15);
        ASSERT_EQ(low_bits[i], i * 0x9e3779b97f4a7c15 & 0xff);
    }
    EXPECT_EQ(generated("2**63 - 1", ElementType::i64, 1).as<std::int64_t>()[0], INT64_MAX);
}

TEST(Generator, IntegerDrawsStopShortOfTheUpperBound) {
    const auto distinct = [](const char* init, ElementType type) {
        const auto values = values_of(generated(init, type, 10'000));
        return std::set(values.begin(), values.end());
    };
    EXPECT_THAT(distinct("uniform(-2, 2)", ElementType::i32), ElementsAre(-2, -1, 0, 1));
    EXPECT_THAT(distinct("uniform(0, 1) < 0.1", ElementType::boolean), ElementsAre(0, 1));
    EXPECT_EQ(distinct("uniform(0, 256)", ElementType::u8).size(), 256U);
    const Array wide = generated("uniform(0, 2**64)", ElementType::u64, 1000);
    EXPECT_NEAR(std::count_if(wide.as<std::uint64_t>().begin(), wide.as<std::uint64_t>().end(),
                              [](auto x) { return x % 2 == 1; }),
                500, 60);
}

TEST(Generator, SpecialValuesAreThoseOfTheType) {
    const Array halves = generated("special()", ElementType::f16, 1000);
    EXPECT_THAT(std::set(halves.as<std::uint16_t>().begin(), halves.as<std::uint16_t>().end()),
                testing::IsSupersetOf(
                    {0x0000, 0x8000, 0x0001, 0x03ff, 0x0400, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7e00}));
    const Array longs = generated("special()", ElementType::i64, 100);
    EXPECT_THAT(std::set(longs.as<std::int64_t>().begin(), longs.as<std::int64_t>().end()),
                ElementsAre(INT64_MIN, -1, 0, 1, INT64_MAX));
}

TEST(Generator, RefusesWhatCannotBeMeant) {
    const std::tuple<const char*, ElementType, const char*> cases[] = {
        {"uniform(1, -1)", ElementType::f32, "1: error: uniform(1, -1) needs its lower bound first"},
        {"2 * log_uniform(0, 1)", ElementType::f32, "5: error: log_uniform(0, 1) needs bounds above 0"},
        {"normal(0, -1)", ElementType::f32,
         "1: error: normal(0, -1) needs a standard deviation of 0 or more"},
        {"uniform(0, 1e5)", ElementType::f16,
         "12: error: 100000 is beyond the range of f16, which ends at 65504"},
        {"uniform(0, 257)", ElementType::u8, "12: error: 256 is beyond the range of u8, 0 to 255"},
        {"i / 2", ElementType::i32,
         "1: error: at i = 1 this gives 0.5, which is not a whole number, as i32 needs"},
        {"i", ElementType::u8,
         "1: error: at i = 256 this gives 256, which is beyond the range of u8, 0 to 255"},
        {"i + j", ElementType::f32, "5: error: unknown name 'j'; known here: i, kind, n"},
        {"i % (n - 10)", ElementType::f32, "3: error: division by zero"},
        {"i / 2 & 1", ElementType::f32,
         "7: error: '&' takes whole numbers below 2**126, and shifts by 0 to 126"},
    };
    for (const auto& [init, type, message] : cases)
        EXPECT_EQ(init_refusal(init, type), std::string("a.toml:1:") + message);
    EXPECT_THAT(init_refusal("uniform(0, 1)", ElementType::boolean),
                testing::HasSubstr("write uniform(0, 2)"));
    EXPECT_THAT(init_refusal("sum(i)", ElementType::f32), testing::HasSubstr("only a reference's 'expr'"));
}

long double encoded(const std::string& text, ElementType type) {
    std::array<std::byte, 8> bytes{};
    encode_scalar(Expression::parse(text, {}), {}, type, bytes);
    return load_element(type, bytes.data());
}

TEST(Scalar, IsRoundedOnce) {
    // Just above a tie of f32, and on it once rounded to a double or a long double.
    const std::string above_tie = "1.000000059604644775390625000000001";
    EXPECT_EQ(encoded(above_tie, ElementType::f32), 1 + 0x1p-23);
    EXPECT_EQ(values_of(generated("-" + above_tie, ElementType::f32, 1))[0], -1 - 0x1p-23);
    EXPECT_EQ(encoded("0x1.002p0", ElementType::f16), 1);
    EXPECT_EQ(encoded("18446744073709551615", ElementType::u64), UINT64_MAX);
    EXPECT_TRUE(std::signbit(encoded("-0.0", ElementType::f64)));
    EXPECT_EQ(encoded("3.4028235e38", ElementType::f32), std::numeric_limits<float>::max());
}

TEST(Scalar, MustFitItsType) {
    const auto refusal = [](const char* text, ElementType type) {
        return test::input_error_of([&] { encoded(text, type); });
    };
    EXPECT_EQ(refusal("2.5", ElementType::i32), "error: 2.5 is not a whole number, as i32 needs");
    EXPECT_EQ(refusal("-1", ElementType::u32), "error: -1 is beyond the range of u32, 0 to 4294967295");
    EXPECT_EQ(refusal("1e39", ElementType::f32),
              "error: 1e+39 is beyond the range of f32, which ends at 3.40282e+38");
    EXPECT_THAT(refusal("1e99999", ElementType::f64), testing::HasSubstr("beyond the range of f64"));
}

TEST(Elements, NarrowingAgreesWithRoundingOneByOne) {
    EXPECT_TRUE(rc::check([](std::int16_t significand, std::int8_t exponent) {
        const double value = std::ldexp(significand, exponent);
        std::array<std::uint16_t, 2> bits{};
        narrow_elements(ElementType::f16, {&value, 1}, reinterpret_cast<std::byte*>(&bits[0]));
        narrow_elements(ElementType::bf16, {&value, 1}, reinterpret_cast<std::byte*>(&bits[1]));
        RC_ASSERT(bits[0] == round_to_f16(value) && bits[1] == round_to_bf16(value));
    }));
}

}  // namespace
}  // namespace flagsweep
