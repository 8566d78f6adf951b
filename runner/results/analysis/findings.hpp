#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/effects.hpp"

namespace flagsweep {

/// From the worst to the mildest.
enum class Harm : std::uint8_t { bug, failure, wrong_baseline, crosses_tolerance, variation, change, remark };

/// One cause of a failure or a difference in one kernel, in plain words, from its worst case and output.
struct Finding {
    Harm harm = Harm::remark;
    const Row* row = nullptr;
    std::string cause;  // a flag, a diagnosis's cause, a status, or a few words
    std::string headline;
    std::vector<std::string> details;  // each a sentence or a few
    /// The rows that it accounts for.
    Rows covered;
    const Diagnosis* diagnosis = nullptr;
    std::optional<Effect> effect;  // where the cause is a flag
};

/// Worst first. Every row that fails, misses its tolerance or differs from the baseline is covered by one,
/// but for the libraries that ran. `outputs` is as rows_by_output gives it.
std::vector<Finding> findings_of(const std::vector<Rows>& outputs,
                                 const std::vector<Attribution>& attributions);

}  // namespace flagsweep
