#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace flagsweep {

struct SearchOptions {
    std::string variant;  // empty: each distinct program
    std::string metric = "diff_max_ulp";
    std::optional<double> budget_s;
    std::optional<std::uint64_t> tries;
    std::optional<std::uint64_t> seed;
    bool is_random = false;
    std::string compare_on = "auto";  // or "host" or "device"

    /// Whether the baseline judges, and not the reference.
    bool is_of_difference() const { return metric.starts_with("diff_"); }
};

/// The columns that a search can maximise.
std::vector<std::string> search_metrics();

}  // namespace flagsweep
