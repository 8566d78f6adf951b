#pragma once

#include <span>

#include "model/row.hpp"

namespace flagsweep {

/// `times_us` must not be empty.
Timing summarise_times(std::span<const double> times_us);

/// How far the median's 95% interval reaches from it, on its wider side; infinite below six samples.
double median_uncertainty(std::span<const double> samples);

/// From samples taken in turns, so that drift cancels: Hodges and Lehmann's centre of the pairs' ratios, with
/// the interval of the signed-rank test. That needs six pairs, and is never narrower than the clock can
/// resolve.
Speedup paired_speedup(std::span<const double> baseline_us, std::span<const double> variant_us,
                       double resolution_us);

/// From samples taken apart: the ratio of the medians.
Speedup unpaired_speedup(std::span<const double> baseline_us, std::span<const double> other_us);

}  // namespace flagsweep
