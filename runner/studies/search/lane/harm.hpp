#pragma once

#include "studies/search/lane/numbers.hpp"

namespace flagsweep::search {

enum class Measure : u32 { ulps, absolute, relative, mean_ulps, relative_l2 };

/// A later kind outranks any size of an earlier one.
enum class Harm : u32 { rounding, zero, unlike_nonfinite, new_nonfinite };

/// A zero in place of a number this close to it is rounding, and no flush.
constexpr double least_flushed_ulps = 4;

/// A number as the sum of two, as references and 64-bit integers need.
struct Sum {
    double high;
    double low;
};

HOST_OR_DEVICE Sum sum_of(const Format& format, u64 bits) {
    if (format.is_float() || format.bytes < 8) return {format.value_of(bits), 0};
    return {format.value_of(bits & ~0x7ffULL), static_cast<double>(bits & 0x7ff)};
}

/// Between an element and what it should be. The sizes are 0 unless both are finite.
struct Gap {
    Harm harm;
    double absolute;
    double ulps;
    double size;      // of what it should be
    bool flips_zero;  // they are 0 and -0
};

HOST_OR_DEVICE Gap gap_between(const Format& format, Sum value, Sum wanted) {
    const double size = fabs(wanted.high);
    // CUDA's conversions to fp8 give the largest number in place of an overflow.
    const bool is_saturated = format.bytes == 1 && is_finite(size) &&
                              value.high == copysign(format.value_of(format.largest), wanted.high);
    if (!is_finite(value.high) || (!(size < format.overflow) && !is_saturated)) {
        const double beyond = format.has_infinity ? copysign(infinity(), wanted.high) : not_a_number();
        const double rounded = size >= format.overflow ? beyond : wanted.high;
        if (value.high == rounded || (is_nan(value.high) && is_nan(rounded)))
            return {Harm::rounding, 0, 0, 0};
        const bool is_new = is_nan(value.high) || (!is_finite(value.high) && is_finite(rounded));
        return {is_new ? Harm::new_nonfinite : Harm::unlike_nonfinite, 0, 0, 0};
    }
    const double absolute = fabs((value.high - wanted.high) + (value.low - wanted.low));
    const bool falls_short = size > 0 && (wanted.high > 0 ? wanted.low < 0 : wanted.low > 0);
    const double ulps =
        format.in_ulps(absolute, falls_short ? bits_as<double>(bits_as<u64>(size) - 1) : size);
    const bool is_flushed = format.is_float() && value.high == 0 && ulps > least_flushed_ulps;
    return {is_flushed ? Harm::zero : Harm::rounding, absolute, ulps, size};
}

/// Between two programs, where the sign of a zero counts as `diff_count` counts it.
HOST_OR_DEVICE Gap gap_between_bits(const Format& format, u64 bits, u64 wanted) {
    if (bits == wanted)
        return {Harm::rounding, 0, 0, is_finite(format.value_of(bits)) ? fabs(format.value_of(bits)) : 0};
    Gap gap = gap_between(format, sum_of(format, bits), sum_of(format, wanted));
    gap.flips_zero = format.is_float() && (bits | wanted) == format.sign();
    return gap;
}

/// A harm and a size in one integer that orders them. No score is 0, which stands for "not tried".
using Score = u64;

HOST_OR_DEVICE Score score_of(Harm harm, double size) {
    return (static_cast<u64>(harm) << 62 | (bits_as<u64>(size) + 1) >> 1) + 1;
}
HOST_OR_DEVICE Harm harm_in(Score score) { return static_cast<Harm>((score - 1) >> 62); }
HOST_OR_DEVICE double size_in(Score score) { return bits_as<double>((score - 1) << 2 >> 1); }

/// The least score above that of no gap.
constexpr Score flipped_zero = 2;

/// What a search keeps the best try for.
enum Record : u32 { worst, largest_finite, largest_absolute, record_count };

/// Gathers the gaps of a try's outputs into its scores.
class Tally {
public:
    HOST_OR_DEVICE explicit Tally(Measure measure) : measure_(measure) {}

    HOST_OR_DEVICE void add(const Gap& gap) {
        // Who asks for the absolute change does not mean a subnormal that was lost.
        const Harm harm = gap.harm == Harm::zero && measure_ == Measure::absolute ? Harm::rounding : gap.harm;
        absolute_ = greater(absolute_, gap.absolute);
        if (gap.flips_zero) worst_ = greater(worst_, flipped_zero);
        if (measure_ == Measure::mean_ulps || measure_ == Measure::relative_l2) {
            harm_ = greater(harm_, harm);
            above_ = measure_ == Measure::mean_ulps ? above_ + gap.ulps : hypot(above_, gap.absolute);
            below_ = measure_ == Measure::mean_ulps ? below_ + 1 : hypot(below_, gap.size);
            return;
        }
        note(harm, measure_ == Measure::ulps       ? gap.ulps
                   : measure_ == Measure::absolute ? gap.absolute
                                                   : ratio(gap.absolute, gap.size));
    }

    /// Means and norms are of one output at a time.
    HOST_OR_DEVICE void end_output() {
        note(harm_, ratio(above_, below_));
        harm_ = Harm::rounding;
        above_ = below_ = 0;
    }

    HOST_OR_DEVICE Score score(u32 record) const {
        return record == worst ? worst_
                               : score_of(Harm::rounding, record == largest_finite ? finite_ : absolute_);
    }

private:
    HOST_OR_DEVICE static double ratio(double above, double below) {
        return above == 0 || !is_finite(above) ? above : above / below;
    }

    HOST_OR_DEVICE void note(Harm harm, double size) {
        worst_ = greater(worst_, score_of(harm, size));
        finite_ = greater(finite_, size);
    }

    Measure measure_;
    Score worst_ = 0;
    double finite_ = 0;
    double absolute_ = 0;
    Harm harm_ = Harm::rounding;
    double above_ = 0;
    double below_ = 0;
};

/// Bin 0 counts the tries with no gap, the last three those of the grave harms, and the others a binade each.
constexpr u32 score_bins = 512;
constexpr u32 first_grave_bin = score_bins - 3;
constexpr int bin_of_one = 254;

HOST_OR_DEVICE u32 bin_of(Score score) {
    if (harm_in(score) != Harm::rounding) return first_grave_bin + static_cast<u32>(harm_in(score)) - 1;
    if (size_in(score) == 0) return 0;
    return lesser(greater(exponent_of(size_in(score)) + bin_of_one, 1),
                  static_cast<int>(first_grave_bin) - 1);
}

}  // namespace flagsweep::search
