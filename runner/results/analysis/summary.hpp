#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/row.hpp"
#include "results/analysis/speed.hpp"

namespace flagsweep {

/// Whether a variant may be shipped, from the best to the worst.
enum class Fitness : std::uint8_t { same_bits, within_tolerance, differs, out_of_tolerance, failed };

std::string_view to_string(Fitness fitness);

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
    Fitness verdict = Fitness::same_bits;
    /// The row that shows the verdict best, and the baseline's beside it.
    const Row* worst = nullptr;
    const Row* worst_baseline = nullptr;
    bool same_code = true;    // as the baseline, in every case
    bool is_partial = false;  // some of the kernel's cases have not run it
    /// Its distance from the baseline over the `perturbed` row's, at most. Absent where that row is.
    std::optional<double> yardsticks;

    /// Both distances are draws from a wide spread, so neither need be the smaller.
    bool is_within_yardstick() const { return yardsticks && *yardsticks <= 2; }
    bool is_safe() const {
        return !is_partial && (verdict <= Fitness::within_tolerance ||
                               (verdict == Fitness::differs && is_within_yardstick()));
    }
};

/// `outputs` is as rows_by_output gives it.
std::vector<Summary> summarise(const std::vector<Rows>& outputs);

/// The fastest safe variant. A variant beats one listed before it only if their
/// intervals do not meet, and never on a suspect timing.
struct Choice {
    std::string kernel;            // empty for all kernels together
    const Row* variant = nullptr;  // null if no variant is safe
    std::optional<Speedup> speedup;
    Speed speed = Speed::unknown;  // against the baseline
    std::size_t tied = 0;          // other variants that pass, and whose intervals meet this one's
    std::size_t suspect = 0;       // other variants that pass, and whose timings are suspect
};

/// For each kernel that has variants and then, if there are several, for all together.
std::vector<Choice> fastest_safe(const std::vector<Summary>& summaries);

}  // namespace flagsweep
