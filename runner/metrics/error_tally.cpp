#include "metrics/error_tally.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/clones.hpp"

namespace flagsweep {
namespace {

constexpr std::int64_t exponent_field = 0x7ff0'0000'0000'0000;
constexpr std::int64_t magnitude_field = std::numeric_limits<std::int64_t>::max();

double two_to_the(int exponent) { return std::bit_cast<double>(std::int64_t{exponent + 1023} << 52); }

/// One ulp is 2^e / per_binade, with 2^e the reference's binade held within [least, greatest].
/// For an integer type all three are 1.
struct UlpScale {
    double least = 1;
    double greatest = 1;
    double per_binade = 1;
    double overflow = HUGE_VAL;  // the least magnitude that rounds to infinity
    bool overflows_to_nan = false;
    /// CUDA's conversions to fp8 give the largest number in place of an overflow.
    double saturated = NAN;

    explicit UlpScale(ElementType type) {
        const ElementTraits& format = traits(type);
        if (!format.is_float) return;
        least = two_to_the(format.min_exponent);
        greatest = two_to_the(1023);
        per_binade = two_to_the(format.precision - 1);
        overflow = (2 - two_to_the(-format.precision)) * two_to_the(1 - format.min_exponent);
        if (is_fp8(type)) saturated = largest_float(type);
        if (format.has_infinity) return;
        // The largest number is even, so the tie above it rounds down.
        overflow =
            std::nextafter(saturated + two_to_the(2 - format.min_exponent - format.precision), HUGE_VAL);
        overflows_to_nan = true;
    }
};

/// |high + low| rounded toward zero, which keeps its binade and its side of any threshold.
double truncated_magnitude(double high, double low) {
    const bool falls_short = high > 0 ? low < 0 : high < 0 && low > 0;
    return std::bit_cast<double>(std::bit_cast<std::int64_t>(std::fabs(high)) - (falls_short ? 1 : 0));
}

bool nonfinite_disagree(double value, double high, double low, const UlpScale& scale) {
    if (std::isnan(high)) return !std::isnan(value);
    const bool overflows = std::isinf(high) || truncated_magnitude(high, low) >= scale.overflow;
    if (std::isnan(value)) return !(overflows && scale.overflows_to_nan);
    if (std::isfinite(high) && value == std::copysign(scale.saturated, high)) return false;
    if (overflows) return value != std::copysign(HUGE_VAL, high);
    return std::isinf(value);
}

std::size_t ulp_bin(long double ulps) {
    std::size_t bin = ulps == 0 ? 0 : 1;
    for (long double end = 0.5; ulps > end && bin + 1 < ulp_bins; end *= 2) ++bin;
    return bin;
}

using Lanes = double __attribute__((vector_size(32)));
using LaneBits = std::int64_t __attribute__((vector_size(32)));
using LaneWords = std::uint64_t __attribute__((vector_size(32)));
constexpr std::size_t lane_count = sizeof(Lanes) / sizeof(double);

struct LaneTally {
    Lanes error_squares, reference_squares, ulp_sum, max_abs, max_rel, max_ulp, max_share, max_reference;
    LaneBits beyond_tolerance;
};

using BlockBins = std::array<std::int64_t, PairBlock::capacity>;

/// A NaN or an infinity among the pairs shows in the sums.
FLAGSWEEP_IN_VECTORS
void tally_lanes(const PairBlock& block, const UlpScale& scale, const ElementTolerance& tolerance,
                 LaneTally& result, BlockBins& bins) {
    LaneTally tally{};
    const Lanes least = Lanes{} + scale.least;
    const Lanes greatest = Lanes{} + scale.greatest;
    constexpr std::int64_t last_bin = ulp_bins - 1;
    for (std::size_t i = 0; i < block.count; i += lane_count) {
        Lanes value, high, low;
        std::memcpy(&value, &block.value[i], sizeof value);
        std::memcpy(&high, &block.high[i], sizeof high);
        std::memcpy(&low, &block.low[i], sizeof low);
        const auto error = Lanes(LaneBits((value - high) - low) & magnitude_field);
        const auto size = Lanes(LaneBits(high) & magnitude_field);

        // A true comparison is -1: the step toward zero of truncated_magnitude.
        const LaneBits falls_short = Lanes(LaneBits(low) ^ (LaneBits(high) & ~magnitude_field)) < 0;
        auto binade = Lanes((LaneBits(size) + (falls_short & (size > 0))) & exponent_field);
        binade = binade > least ? binade : least;
        binade = binade < greatest ? binade : greatest;
        const Lanes ulps = error * Lanes((std::int64_t{2046} << 52) - LaneBits(binade)) * scale.per_binade;
        const Lanes relative = error / size;  // 0/0 is NaN, which no maximum takes

        tally.error_squares += error * error;
        tally.reference_squares += size * size;
        tally.ulp_sum += ulps;
        tally.max_abs = error > tally.max_abs ? error : tally.max_abs;
        tally.max_rel = relative > tally.max_rel ? relative : tally.max_rel;
        tally.max_ulp = ulps > tally.max_ulp ? ulps : tally.max_ulp;
        tally.max_reference = size > tally.max_reference ? size : tally.max_reference;
        if (tolerance.atol < HUGE_VAL) {
            const Lanes allowed = tolerance.atol + tolerance.rtol * size;
            const Lanes share = error / allowed;
            tally.max_share = share > tally.max_share ? share : tally.max_share;
            tally.beyond_tolerance -= error > allowed;
        }

        // Just below a power of two, the exponent is one less: each bin includes its upper end.
        auto bin = LaneBits(LaneWords(ulps > 0 ? LaneBits(ulps) - 1 : 0) >> 52) - 1020;
        bin = bin > 1 ? bin : 1;
        bin = bin < last_bin ? bin : last_bin;
        bin &= error != 0;
        std::memcpy(&bins[i], &bin, sizeof bin);
    }
    result = tally;
}

double sum_of_lanes(const Lanes& lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }
double largest_lane(const Lanes& lanes) { return std::max({lanes[0], lanes[1], lanes[2], lanes[3]}); }

/// A count for each lane, since neighbours mostly share a bin and would wait for each other.
std::array<std::uint64_t, ulp_bins> count_bins(const BlockBins& bins, std::size_t count) {
    std::array<std::array<std::uint32_t, ulp_bins>, lane_count> lanes{};
    for (std::size_t i = 0; i < count; i += lane_count) {
        ++lanes[0][bins[i]];
        ++lanes[1][bins[i + 1]];
        ++lanes[2][bins[i + 2]];
        ++lanes[3][bins[i + 3]];
    }
    std::array<std::uint64_t, ulp_bins> counts{};
    for (std::size_t bin = 0; bin < ulp_bins; ++bin)
        counts[bin] = lanes[0][bin] + lanes[1][bin] + lanes[2][bin] + lanes[3][bin];
    return counts;
}

/// Whether a sum of squares with this greatest term neither overflows nor loses digits to underflow.
bool squares_safely(double largest) { return largest == 0 || (largest > 0x1p-480 && largest < 0x1p480); }

}  // namespace

void ErrorTally::append(const ErrorTally& later) {
    finite_pairs += later.finite_pairs;
    nonfinite_mismatches += later.nonfinite_mismatches;
    beyond_tolerance += later.beyond_tolerance;
    error_squares += later.error_squares;
    reference_squares += later.reference_squares;
    ulp_sum += later.ulp_sum;
    for (const auto largest : {&ErrorTally::max_abs, &ErrorTally::max_rel, &ErrorTally::max_ulp,
                               &ErrorTally::max_share, &ErrorTally::mismatch})
        (this->*largest).take(later.*largest);
    for (std::size_t bin = 0; bin < ulp_bins; ++bin) ulp_histogram[bin] += later.ulp_histogram[bin];
}

ErrorTally tally_elements(const PairBlock& block, ElementType type, const ElementTolerance& tolerance) {
    const UlpScale scale(type);
    ErrorTally tally;
    for (std::size_t i = 0; i < block.count; ++i) {
        const double value = block.value[i];
        const double high = block.high[i];
        const double low = block.low[i];
        const std::size_t index = block.first + i;
        if (nonfinite_disagree(value, high, low, scale)) {
            ++tally.nonfinite_mismatches;
            tally.mismatch.take({1, index});
        }
        if (!std::isfinite(value) || !std::isfinite(high)) continue;

        const long double error = std::fabs((static_cast<long double>(value) - high) - low);
        const long double size = std::fabs(high);
        const double binade = std::bit_cast<double>(
            std::bit_cast<std::int64_t>(truncated_magnitude(high, low)) & exponent_field);
        const long double ulps = error / std::clamp(binade, scale.least, scale.greatest) * scale.per_binade;
        ++tally.finite_pairs;
        const double allowed = tolerance.atol + tolerance.rtol * std::fabs(high);
        if (error > allowed) ++tally.beyond_tolerance;
        tally.error_squares += error * error;
        tally.reference_squares += size * size;
        tally.ulp_sum += ulps;
        tally.max_abs.take({error, index});
        tally.max_rel.take({error == 0 ? 0 : error / size, index});
        tally.max_ulp.take({ulps, index});
        tally.max_share.take({error == 0 ? 0 : error / allowed, index});
        ++tally.ulp_histogram[ulp_bin(ulps)];
    }
    return tally;
}

ErrorTally tally_block(const PairBlock& block, ElementType type, const ElementTolerance& tolerance) {
    if (block.count % lane_count != 0) return tally_elements(block, type, tolerance);
    const UlpScale scale(type);
    LaneTally lanes;
    BlockBins bins;
    tally_lanes(block, scale, tolerance, lanes, bins);

    const double max_abs = largest_lane(lanes.max_abs);
    const double max_reference = largest_lane(lanes.max_reference);
    const double ulp_sum = sum_of_lanes(lanes.ulp_sum);
    if (!std::isfinite(ulp_sum) || max_reference >= scale.overflow || !squares_safely(max_abs) ||
        !squares_safely(max_reference))
        return tally_elements(block, type, tolerance);

    const LaneBits& beyond = lanes.beyond_tolerance;
    return {.finite_pairs = block.count,
            .beyond_tolerance = static_cast<std::uint64_t>(beyond[0] + beyond[1] + beyond[2] + beyond[3]),
            .error_squares = sum_of_lanes(lanes.error_squares),
            .reference_squares = sum_of_lanes(lanes.reference_squares),
            .ulp_sum = ulp_sum,
            .max_abs = {max_abs, block.first},
            .max_rel = {largest_lane(lanes.max_rel), block.first},
            .max_ulp = {largest_lane(lanes.max_ulp), block.first},
            .max_share = {largest_lane(lanes.max_share), block.first},
            .ulp_histogram = count_bins(bins, block.count)};
}

}  // namespace flagsweep
