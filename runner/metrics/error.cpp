#include "metrics/error.hpp"

#include <fmt/core.h>
#include <mpfr.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <stdexcept>
#include <vector>

#include "base/clones.hpp"
#include "base/parallel.hpp"
#include "data/elements.hpp"
#include "data/survey.hpp"
#include "metrics/error_tally.hpp"
#include "metrics/remainders.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t pairs_per_piece = 256 * PairBlock::capacity;
constexpr ElementTolerance no_tolerance{.atol = HUGE_VAL};

FLAGSWEEP_IN_VECTORS
bool has_equal_pair(const double* first, const double* second, std::size_t count) {
    std::uint64_t equal = 0;
    for (std::size_t i = 0; i < count; ++i) equal += first[i] == second[i] ? 1 : 0;
    return equal > 0;
}

/// An output beside what it is compared with: true values, or another output of its type.
struct Comparison {
    const Array& output;
    const Array& high;
    const Array* low = nullptr;
    const Array* initial = nullptr;
    ElementTolerance tolerance = no_tolerance;

    /// Makes zeros of the pairs that still hold their initial value, and counts them.
    std::uint64_t blank_untouched(PairBlock& block) const {
        if (initial == nullptr) return 0;
        std::array<double, PairBlock::capacity> before;
        initial->widen(block.first, std::span(before).first(block.count));
        std::uint64_t count = 0;
        if (!has_equal_pair(block.value.data(), before.data(), block.count)) return 0;
        for (std::size_t i = 0; i < block.count; ++i) {
            const double value = block.value[i];
            if (value != before[i] || value != block.high[i] || block.low[i] != 0 || value == 0 ||
                std::isinf(value))
                continue;
            block.value[i] = block.high[i] = 0;
            ++count;
        }
        return count;
    }

    void load(std::size_t first, PairBlock& block) const {
        block.first = first;
        block.count = std::min(PairBlock::capacity, output.size() - first);
        output.widen(first, std::span(block.value).first(block.count));
        copy_widened(high, first, std::span(block.high).first(block.count));
        const auto lows = std::span(block.low).first(block.count);
        if (low != nullptr)
            copy_widened(*low, first, lows);
        else if (has_remainders(high.type()) || has_remainders(output.type()))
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

WorstElement worst_element(const Comparison& comparison, const ErrorTally& tally,
                           Largest ErrorTally::*measure) {
    const std::size_t near = (tally.*measure).index;
    PairBlock block;
    comparison.load(near - near % PairBlock::capacity, block);
    const std::size_t index =
        (tally_elements(block, comparison.output.type(), comparison.tolerance).*measure).index;
    return {.index = index,
            .value = element_text(comparison.output, index),
            .reference = comparison.low == nullptr ? element_text(comparison.high, index)
                                                   : two_part_text(comparison.high.as<double>()[index],
                                                                   comparison.low->as<double>()[index])};
}

/// Among a block of two outputs of one type. Widening keeps different values and zeros' signs apart.
FLAGSWEEP_IN_VECTORS
std::uint64_t count_differences(const PairBlock& block) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < block.count; ++i) {
        const double value = block.value[i];
        const double other = block.high[i];
        const bool has_low = block.low[i] != 0;
        const bool differs =
            std::bit_cast<std::uint64_t>(value) != std::bit_cast<std::uint64_t>(other) || has_low;
        count += differs && !(std::isnan(value) && std::isnan(other)) ? 1 : 0;
    }
    return count;
}

/// A norm has no element of its own, and is shown by the farthest one.
Largest ErrorTally::*telling_measure(const ErrorTally& tally, const ErrorStatistics& error,
                                     const Tolerance& tolerance, const std::string& prefix) {
    if (tally.nonfinite_mismatches > 0) return &ErrorTally::mismatch;
    std::pair<double, Largest ErrorTally::*> most{error.element_tolerance_used, &ErrorTally::max_share};
    if (most.first == 0) most.second = &ErrorTally::max_abs;
    const std::map<std::string, std::pair<std::optional<double>, Largest ErrorTally::*>> measures{
        {prefix + "rel_l2_err", {error.rel_l2_err, &ErrorTally::max_abs}},
        {prefix + "max_abs_err", {error.max_abs_err, &ErrorTally::max_abs}},
        {prefix + "max_rel_err", {error.max_rel_err, &ErrorTally::max_rel}},
        {prefix + "max_ulp", {error.max_ulp, &ErrorTally::max_ulp}},
        {prefix + "mean_ulp", {error.mean_ulp, &ErrorTally::max_ulp}}};
    for (const auto& [column, limit] : tolerance.limits) {
        if (!measures.contains(column)) continue;
        const auto& [value, measure] = measures.at(column);
        if (const double share = share_of(value.value_or(0), limit); share > most.first)
            most = {share, measure};
    }
    return most.second;
}

/// `prefix` starts the names of the columns that this comparison fills.
ErrorStatistics statistics_of(const Comparison& comparison, const Tolerance& tolerance,
                              const std::string& prefix,
                              const std::function<void(const PairBlock&)>& also = nullptr) {
    std::atomic<std::uint64_t> untouched{0};
    ErrorTally tally = tally_in_pieces(comparison.output.size(), [&](PairBlock& block, std::size_t first) {
        comparison.load(first, block);
        if (also) also(block);
        untouched += comparison.blank_untouched(block);
        return tally_block(block, comparison.output.type(), comparison.tolerance);
    });
    ErrorStatistics error{.nonfinite_mismatches = tally.nonfinite_mismatches};
    if (tally.finite_pairs > 0) {
        if (untouched < tally.finite_pairs) error.untouched = untouched;
        tally.ulp_histogram.front() -= error.untouched;
        error.ulp_histogram.assign(tally.ulp_histogram.begin(), tally.ulp_histogram.end());
        while (error.ulp_histogram.back() == 0) error.ulp_histogram.pop_back();
        error.rel_l2_err = static_cast<double>(
            std::sqrt(tally.error_squares == 0 ? 0 : tally.error_squares / tally.reference_squares));
        error.max_abs_err = static_cast<double>(tally.max_abs.value);
        error.max_rel_err = static_cast<double>(tally.max_rel.value);
        error.max_ulp = static_cast<double>(tally.max_ulp.value);
        error.mean_ulp = static_cast<double>(tally.ulp_sum /
                                             static_cast<long double>(tally.finite_pairs - error.untouched));
        error.worst = worst_element(comparison, tally, &ErrorTally::max_ulp);
        error.beyond_element_tolerance = tally.beyond_tolerance;
        error.element_tolerance_used = static_cast<double>(tally.max_share.value);
    }
    if (tally.nonfinite_mismatches > 0 || tally.max_abs.value > 0)
        error.witness = worst_element(comparison, tally, telling_measure(tally, error, tolerance, prefix));
    return error;
}

}  // namespace

ErrorStatistics measure_error(const Array& output, const TrueValues& reference, const Tolerance& tolerance,
                              const Array* initial) {
    const bool has_low = reference.low.size() != 0;
    if (reference.high.size() != output.size() || (has_low && reference.low.size() != output.size()))
        throw std::logic_error("an output and its reference differ in size");
    return statistics_of({output, reference.high, has_low ? &reference.low : nullptr, initial,
                          tolerance.element.value_or(no_tolerance)},
                         tolerance, "");
}

Difference measure_difference(const Array& output, const Array& baseline, const Tolerance& tolerance,
                              const Array* initial) {
    if (output.type() != baseline.type() || output.size() != baseline.size())
        throw std::logic_error("an output and its baseline differ in type or size");
    if (&output == &baseline) return {.rel_l2_err = 0, .max_abs_err = 0};
    std::atomic<std::uint64_t> count{0};
    ErrorStatistics error =
        statistics_of({output, baseline, nullptr, initial, tolerance.element.value_or(no_tolerance)},
                      tolerance, "diff_", [&](const PairBlock& block) { count += count_differences(block); });
    const bool agree = error.nonfinite_mismatches == 0;
    return {.count = count,
            .max_ulp = agree ? error.max_ulp.value_or(0) : HUGE_VAL,
            .worst = error.max_ulp > 0 ? std::move(error.worst) : std::nullopt,
            .rel_l2_err = agree ? error.rel_l2_err.value_or(0) : error.rel_l2_err,
            .max_abs_err = agree ? error.max_abs_err.value_or(0) : error.max_abs_err,
            .nonfinite_mismatches = error.nonfinite_mismatches,
            .beyond_element_tolerance = error.beyond_element_tolerance,
            .element_tolerance_used = error.element_tolerance_used,
            .witness = std::move(error.witness)};
}

std::uint64_t count_unlike(const Array& output, const TrueValues& reference) {
    const Comparison comparison{output, reference.high, reference.low.size() != 0 ? &reference.low : nullptr};
    std::atomic<std::uint64_t> count{0};
    tally_in_pieces(output.size(), [&](PairBlock& block, std::size_t first) {
        comparison.load(first, block);
        if (traits(output.type()).is_float) {
            std::array<std::byte, sizeof block.high> rounded;
            narrow_elements(output.type(), std::span(block.high).first(block.count), rounded.data());
            for (std::size_t i = 0; i < block.count; ++i)
                block.high[i] = static_cast<double>(
                    load_element(output.type(), &rounded[i * traits(output.type()).bytes]));
            block.low.fill(0);
        }
        count += count_differences(block);
        return ErrorTally{};
    });
    return count;
}

std::optional<NonFinite> find_nonfinite(const Array& output, const Array* initial) {
    if (!traits(output.type()).is_float || survey_of(output).nonfinite == 0) return std::nullopt;
    const Comparison comparison{output, initial != nullptr ? *initial : output};
    NonFinite found;
    PairBlock block;
    for (std::size_t first = 0; first < output.size(); first += PairBlock::capacity) {
        comparison.load(first, block);
        for (std::size_t i = 0; i < block.count; ++i) {
            const double value = block.value[i];
            const bool was_there = std::isnan(value) ? std::isnan(block.high[i]) : value == block.high[i];
            if (std::isfinite(value) || (initial != nullptr && was_there)) continue;
            if (found.nans == 0 && (std::isnan(value) || found.infinities == 0)) found.first = first + i;
            ++(std::isnan(value) ? found.nans : found.infinities);
        }
    }
    return found.nans + found.infinities > 0 ? std::optional(found) : std::nullopt;
}

}  // namespace flagsweep
