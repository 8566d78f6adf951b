#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/row.hpp"

namespace flagsweep {

/// One variant or library over all of a kernel's cases.
struct Summary {
    const Row* first = nullptr;
    std::size_t cases = 0;
    std::size_t cases_failed = 0;  // with a row that is not `ok`
    std::optional<double> worst_error;
    std::optional<double> baseline_error;  // the baseline's own worst
    std::optional<double> error_ratio;     // the largest, output by output
    std::optional<Speedup> speedup;        // the geometric mean, where every case has one
};

std::vector<Summary> summarise(const Rows& rows);

/// "faster", "slower", or "tie" where the interval holds 1; empty without an interval.
std::string_view speed_verdict(const std::optional<Speedup>& speedup);

/// A variant that is `ok` in every case of some kernels.
struct Choice {
    const Row* variant = nullptr;
    std::optional<Speedup> speedup;
};

/// The fastest such variant, for the kernels of `summaries` together. A variant beats one listed before
/// it only if their intervals do not meet. Nothing if no variant is `ok` throughout.
std::optional<Choice> fastest_within_tolerance(const std::vector<Summary>& summaries);

}  // namespace flagsweep
