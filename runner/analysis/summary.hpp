#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/speed.hpp"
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
    Speed speed = Speed::unknown;
};

/// `outputs` is as rows_by_output gives it.
std::vector<Summary> summarise(const std::vector<Rows>& outputs);

/// The fastest variant that is `ok` in every case. A variant beats one listed before it only if their
/// intervals do not meet, and never on a suspect timing.
struct Choice {
    std::string kernel;            // empty for all kernels together
    const Row* variant = nullptr;  // null if no variant is `ok` throughout
    std::optional<Speedup> speedup;
    Speed speed = Speed::unknown;  // against the baseline
    std::size_t tied = 0;          // other variants that pass, and whose intervals meet this one's
    std::size_t suspect = 0;       // other variants that pass, and whose timings are suspect
    bool has_tolerance = true;     // if not, any error passes
};

/// For each kernel that has variants and then, if there are several, for all together.
std::vector<Choice> fastest_within_tolerance(const std::vector<Summary>& summaries);

}  // namespace flagsweep
