#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace flagsweep {

/// An element beside its reference. Values are text, in digits that round-trip, since a 64-bit integer or
/// a reference finer than f64 does not fit a double.
struct WorstElement {
    std::uint64_t index = 0;  // flat, logical, row-major
    std::string value;
    std::string reference;
};

/// Bin 0 counts exact elements, and bin k those with an error in (2^(k-3), 2^(k-2)] ulp. Bin 1 reaches down
/// to 0, so it holds what is correctly rounded, and the last bin has no upper end.
inline constexpr std::size_t ulp_bins = 32;

/// An output against its unrounded reference. The errors are over finite pairs, and absent if there are none.
struct ErrorStatistics {
    std::optional<double> rel_l2_err;
    std::optional<double> max_abs_err;
    std::optional<double> max_rel_err;
    std::optional<double> max_ulp;
    std::optional<double> mean_ulp;
    std::optional<WorstElement> worst;  // behind `max_ulp`
    /// Elements where NaN or infinity disagree with the reference rounded to the output's type.
    std::uint64_t nonfinite_mismatches = 0;
    /// Finite pairs with |value - reference| > atol + rtol * |reference|, where those were given.
    std::uint64_t beyond_element_tolerance = 0;
    /// Finite pairs by bin, up to the last bin that has any. Empty in a journal that did not record it.
    std::vector<std::uint64_t> ulp_histogram;
    /// The largest share of atol + rtol * |reference| that an element takes.
    double element_tolerance_used = 0;
    /// The element that shows the error: the first where NaN or infinity disagree, or else the one that
    /// takes the most of the tolerance, or else the farthest.
    std::optional<WorstElement> witness;
    /// Elements that hold their initial value, as in the reference, and are left out. Zeros dilute no norm,
    /// and stay in.
    std::uint64_t untouched = 0;
};

/// An output against the baseline variant's, which stands for the reference in the members that
/// ErrorStatistics has too.
struct Difference {
    std::uint64_t count = 0;  // elements whose bits differ, all NaNs as one
    double max_ulp = 0;       // infinite where NaN or infinity disagree
    std::optional<WorstElement> worst;
    std::optional<double> rel_l2_err;
    std::optional<double> max_abs_err;
    std::uint64_t nonfinite_mismatches = 0;
    std::uint64_t beyond_element_tolerance = 0;
    double element_tolerance_used = 0;
    std::optional<WorstElement> witness;
};

/// The NaNs and infinities that a kernel wrote.
struct NonFinite {
    std::uint64_t nans = 0;
    std::uint64_t infinities = 0;
    std::uint64_t first = 0;  // the first NaN, or without any the first infinity
};

}  // namespace flagsweep
