#include <gmock/gmock.h>

#include <random>

#include "data/elements.hpp"
#include "metrics/error.hpp"
#include "studies/search/lane/harm.hpp"
#include "studies/search/space.hpp"

// The search has arithmetic of its own, which a device can run. These hold it to the rest of the product.
namespace flagsweep::search {
namespace {

std::vector<ElementType> all_types() {
    std::vector<ElementType> types;
    types.reserve(element_type_count);
    for (std::size_t type = 0; type < element_type_count; ++type)
        types.push_back(static_cast<ElementType>(type));
    std::erase(types, ElementType::boolean);
    return types;
}

Domain everything_in(ElementType type) { return domain_of(type, {-HUGE_VALL, HUGE_VALL}); }

Array array_with(ElementType type, u64 bits) {
    Array array(type, {1});
    std::memcpy(array.bytes().data(), &bits, traits(type).bytes);
    return array;
}

TEST(Ordinals, RiseWithTheValuesAndGiveThemBack) {
    Dice dice(1, 0);
    for (const ElementType type : all_types()) {
        SCOPED_TRACE(to_string(type));
        const Domain all = everything_in(type);
        for (int turn = 0; turn < 2000; ++turn) {
            const u64 ordinal = anything(dice, all);
            const long double value = exact_value(type, ordinal);
            ASSERT_EQ(all.format.ordinal_of(all.format.bits_at(ordinal)), ordinal);
            ASSERT_EQ(all.format.value_at(ordinal), static_cast<double>(value));
            const long double next = ordinal < all.high ? exact_value(type, ordinal + 1) : HUGE_VALL;
            ASSERT_TRUE(value < next || value == 0 || ordinal == all.high) << value;
            const bool is_a_double =
                static_cast<double>(value) == value && value > all.least && value < all.greatest;
            ASSERT_TRUE(!is_a_double || all.nearest(static_cast<double>(value)) == ordinal) << value;
        }
    }
}

TEST(Ordinals, CountEveryNumber) {
    const Domain f32 = everything_in(ElementType::f32);
    EXPECT_EQ(f32.high - f32.low + 1, (1ULL << 32) - (1ULL << 24) + 2);
    const Domain e4m3 = everything_in(ElementType::e4m3);
    EXPECT_EQ(e4m3.high - e4m3.low + 1, 254U);
}

TEST(Domain, EndsAreTheOutermostValuesInsideTheRange) {
    std::mt19937 random(2);
    for (const ElementType type : all_types()) {
        SCOPED_TRACE(to_string(type));
        for (int turn = 0; turn < 200; ++turn) {
            const long double low = std::uniform_real_distribution(1.0, 20.0)(random), high = 2 * low + 1;
            const Domain domain = domain_of(type, {low, high});
            ASSERT_TRUE(exact_value(type, domain.low - 1) < low && low <= exact_value(type, domain.low));
            ASSERT_TRUE(exact_value(type, domain.high) <= high && high < exact_value(type, domain.high + 1));
        }
    }
}

TEST(Moves, StayInTheirRanges) {
    const std::vector domains{domain_of(ElementType::f32, {1, 10}),
                              domain_of(ElementType::f16, {-1, 1e-6L}),
                              everything_in(ElementType::f64),
                              domain_of(ElementType::i8, {-3, 4}),
                              everything_in(ElementType::u64),
                              everything_in(ElementType::i64),
                              domain_of(ElementType::bf16, {-1e30L, -1}),
                              everything_in(ElementType::e4m3),
                              domain_of(ElementType::boolean, {0, 1})};
    Dice dice(3, 0);
    for (int turn = 0; turn < 2000; ++turn) {
        std::vector<u32> kinds(1 + dice.below(4));
        for (u32& kind : kinds) kind = dice.below(static_cast<u32>(domains.size()));
        std::vector<u64> values(3 * kinds.size());
        const auto point = [&](std::size_t which) {
            return Point{&values[which], 3, static_cast<u32>(kinds.size()), domains.data(), kinds.data()};
        };
        draw_boldly(dice, point(0));
        draw_evenly(dice, point(1));
        for (int step = 0; step < 5; ++step) {
            nudge(dice, point(0), 64);
            halve(point(0), point(1), dice.one_in(2), point(2));
            for (std::size_t at = 0; at < values.size(); ++at)
                ASSERT_EQ(domains[kinds[at / 3]].clamped(values[at]), values[at]);
        }
    }
}

TEST(Gap, IsWhatASweepMeasures) {
    Dice dice(4, 0);
    for (const ElementType type : all_types()) {
        SCOPED_TRACE(to_string(type));
        const Domain all = everything_in(type);
        const Format& format = all.format;
        for (int turn = 0; turn < 300; ++turn) {
            const u64 near = anything(dice, all);
            const u64 bits = dice.one_in(8) ? dice.word() & format.mask() : format.bits_at(near);
            const u64 other =
                dice.one_in(8) ? dice.word() & format.mask() : format.bits_at(jittered(dice, all, near, 64));
            const Gap gap = gap_between(format, sum_of(format, bits), sum_of(format, other));
            const Difference difference = measure_difference(array_with(type, bits), array_with(type, other));
            ASSERT_EQ(gap.harm > Harm::zero, difference.nonfinite_mismatches > 0) << bits << " and " << other;
            ASSERT_DOUBLE_EQ(gap.harm > Harm::zero ? HUGE_VAL : gap.ulps,
                             std::isinf(gap.absolute) ? HUGE_VAL : difference.max_ulp)
                << bits << " and " << other;
            if (format.bytes == 8) continue;

            const double wanted = format.value_of(other) * (0.9 + 0.2 * dice.fraction());
            const Gap error = gap_between(format, sum_of(format, bits), {wanted, 0});
            const ErrorStatistics measured =
                measure_error(array_with(type, bits), {array_with(ElementType::f64, bits_as<u64>(wanted))});
            ASSERT_EQ(error.harm > Harm::zero, measured.nonfinite_mismatches > 0)
                << bits << " and " << wanted;
            ASSERT_TRUE(error.harm > Harm::zero ||
                        std::fabs(error.ulps - measured.max_ulp.value_or(0)) <= 1e-12 * error.ulps)
                << bits << " and " << wanted;
        }
    }
}

TEST(Score, RanksANewNanAboveAFlushAboveAnyRounding) {
    const Format f32 = format_of(ElementType::f32);
    const auto score = [&](double value, double wanted, Measure measure = Measure::ulps) {
        Tally tally(measure);
        tally.add(gap_between(f32, {value, 0}, {wanted, 0}));
        tally.end_output();
        return tally.score(worst);
    };
    EXPECT_GT(score(NAN, 1), score(1, NAN));
    EXPECT_GT(score(1, NAN), score(0, 1));
    EXPECT_GT(score(0, 1), score(0, 1e-40));
    EXPECT_GT(score(0, 1e-40), score(1e30, 0));
    EXPECT_EQ(harm_in(score(0, 1e-45)), Harm::rounding);
    EXPECT_EQ(score(NAN, NAN), score(0, -0.0));
    EXPECT_GT(score(2, 1, Measure::absolute), score(0, 1e-40, Measure::absolute));
}

}  // namespace
}  // namespace flagsweep::search
