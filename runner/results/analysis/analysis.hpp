#pragma once

#include <vector>

#include "results/analysis/answer.hpp"
#include "results/analysis/findings.hpp"
#include "results/analysis/searches.hpp"
#include "results/analysis/summary.hpp"

namespace flagsweep {

struct RowDiagnosis {
    const Row* row = nullptr;
    const Diagnosis* diagnosis = nullptr;
};

/// All that follows from a run's rows, worked out once for every table and report. It points into the rows.
struct Analysis {
    Rows rows;
    /// The rows of each case and output; the baseline leads.
    std::vector<Rows> outputs;
    std::vector<Attribution> attributions;
    std::vector<DistinctResult> distinct_results;
    /// Each cause once for a case and output, bugs first.
    std::vector<RowDiagnosis> diagnoses;
    std::vector<Summary> summaries;
    /// For each kernel that has variants and then, if there are several, for all together.
    std::vector<Choice> choices;
    std::vector<Finding> findings;
    Searches searches;
    Answer answer;
};

Analysis analyse(Rows rows, Searches searches = {});

}  // namespace flagsweep
