#include "metrics/error.hpp"

#include <fmt/core.h>
#include <mpfr.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "metrics/error_tally.hpp"
#include "metrics/remainders.hpp"
#include "process/parallel.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t pairs_per_piece = 256 * PairBlock::capacity;
constexpr ElementTolerance no_tolerance{.atol = HUGE_VAL};

/// An output beside what it is compared with: true values, or another output of its type.
struct Comparison {
    const Array& output;
    const Array& high;
    const Array* low = nullptr;

    void load(std::size_t first, PairBlock& block) const {
        block.first = first;
        block.count = std::min(PairBlock::capacity, output.size() - first);
        output.widen(first, std::span(block.value).first(block.count));
        copy_widened(high, first, std::span(block.high).first(block.count));
        const auto lows = std::span(block.low).first(block.count);
        if (low != nullptr)
            copy_widened(*low, first, lows);
        else
            widen_remainders(high, first, lows);
        if (!has_remainders(output.type())) return;

        std::array<double, PairBlock::capacity> remainders;
        widen_remainders(output, first, std::span(remainders).first(block.count));
        for (std::size_t i = 0; i < block.count; ++i) lows[i] -= remainders[i];
    }

    static void copy_widened(const Array& array, std::size_t first, std::span<double> into) {
        if (array.type() != ElementType::f64) return array.widen(first, into);
        std::copy_n(&array.as<double>()[first], into.size(), into.begin());
    }
};

/// Joins tally_of(block, first) over all blocks, in an order that no thread count changes.
template <typename TallyOf>
ErrorTally tally_in_pieces(std::size_t count, const TallyOf& tally_of) {
    std::vector<ErrorTally> pieces(count / pairs_per_piece + 1);
    parallel_for(count, pairs_per_piece, [&](std::size_t begin, std::size_t end) {
        PairBlock block;
        ErrorTally piece;
        for (std::size_t first = begin; first < end; first += PairBlock::capacity)
            piece.append(tally_of(block, first));
        pieces[begin / pairs_per_piece] = piece;
    });
    ErrorTally total;
    for (const ErrorTally& piece : pieces) total.append(piece);
    return total;
}

/// A float's digits are those of the equal double, so that any reader gets the value back exactly.
std::string element_text(const Array& array, std::size_t index) {
    if (array.type() == ElementType::i64) return std::to_string(array.as<std::int64_t>()[index]);
    if (array.type() == ElementType::u64) return std::to_string(array.as<std::uint64_t>()[index]);
    double value = 0;
    array.widen(index, {&value, 1});
    return fmt::format("{}", value);
}

/// In 33 digits, which tell any two 106-bit numbers apart.
std::string two_part_text(double high, double low) {
    MPFR_DECL_INIT(sum, 128);
    mpfr_set_d(sum, high, MPFR_RNDN);
    mpfr_add_d(sum, sum, low, MPFR_RNDN);
    std::array<char, 48> text{};
    mpfr_snprintf(text.data(), text.size(), "%.33Rg", sum);
    return text.data();
}

WorstElement worst_element(const Comparison& comparison, std::size_t near) {
    PairBlock block;
    comparison.load(near - near % PairBlock::capacity, block);
    const std::size_t index = tally_elements(block, comparison.output.type(), no_tolerance).worst_index;
    return {.index = index,
            .value = element_text(comparison.output, index),
            .reference = comparison.low == nullptr ? element_text(comparison.high, index)
                                                   : two_part_text(comparison.high.as<double>()[index],
                                                                   comparison.low->as<double>()[index])};
}

/// Among a block of two outputs of one type. Widening keeps different values and zeros' signs apart.
std::uint64_t count_differences(const PairBlock& block) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < block.count; ++i) {
        const double value = block.value[i];
        const double other = block.high[i];
        if (std::isnan(value) && std::isnan(other)) continue;
        count +=
            std::bit_cast<std::uint64_t>(value) != std::bit_cast<std::uint64_t>(other) || block.low[i] != 0;
    }
    return count;
}

}  // namespace

ErrorStatistics measure_error(const Array& output, const TrueValues& reference,
                              const std::optional<ElementTolerance>& tolerance) {
    const bool has_low = reference.low.size() != 0;
    if (reference.high.size() != output.size() || (has_low && reference.low.size() != output.size()))
        throw std::logic_error("an output and its reference differ in size");
    const Comparison comparison{output, reference.high, has_low ? &reference.low : nullptr};
    const ErrorTally tally = tally_in_pieces(output.size(), [&](PairBlock& block, std::size_t first) {
        comparison.load(first, block);
        return tally_block(block, output.type(), tolerance.value_or(no_tolerance));
    });
    if (tally.finite_pairs == 0) return {.nonfinite_mismatches = tally.nonfinite_mismatches};

    std::vector<std::uint64_t> histogram(tally.ulp_histogram.begin(), tally.ulp_histogram.end());
    while (histogram.back() == 0) histogram.pop_back();
    const long double squared_ratio =
        tally.error_squares == 0 ? 0 : tally.error_squares / tally.reference_squares;
    return {.rel_l2_err = static_cast<double>(std::sqrt(squared_ratio)),
            .max_abs_err = static_cast<double>(tally.max_abs),
            .max_rel_err = static_cast<double>(tally.max_rel),
            .max_ulp = static_cast<double>(tally.max_ulp),
            .mean_ulp = static_cast<double>(tally.ulp_sum / static_cast<long double>(tally.finite_pairs)),
            .worst = worst_element(comparison, tally.worst_index),
            .nonfinite_mismatches = tally.nonfinite_mismatches,
            .beyond_element_tolerance = tally.beyond_tolerance,
            .ulp_histogram = std::move(histogram)};
}

Difference measure_difference(const Array& output, const Array& baseline) {
    if (output.type() != baseline.type() || output.size() != baseline.size())
        throw std::logic_error("an output and its baseline differ in type or size");
    const Comparison comparison{output, baseline};
    const std::size_t width = traits(output.type()).bytes;
    std::atomic<std::uint64_t> count{0};
    const ErrorTally tally = tally_in_pieces(output.size(), [&](PairBlock& block, std::size_t first) {
        const std::size_t bytes = std::min(PairBlock::capacity, output.size() - first) * width;
        if (std::memcmp(&output.bytes()[first * width], &baseline.bytes()[first * width], bytes) == 0)
            return ErrorTally{};
        comparison.load(first, block);
        count += count_differences(block);
        return tally_block(block, output.type(), no_tolerance);
    });
    Difference difference{.count = count, .max_ulp = static_cast<double>(std::max(tally.max_ulp, 0.0L))};
    if (difference.max_ulp > 0) difference.worst = worst_element(comparison, tally.worst_index);
    if (tally.nonfinite_mismatches > 0) difference.max_ulp = HUGE_VAL;
    return difference;
}

}  // namespace flagsweep
