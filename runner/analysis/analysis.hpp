#pragma once

#include <vector>

#include "analysis/attribution.hpp"
#include "analysis/summary.hpp"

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
    /// The worst case of each kernel, output and flag that changes a result, worst first. Fast math as a
    /// whole is named only where no part of it is.
    std::vector<Attribution> changes;
    std::vector<DistinctResult> distinct_results;
    /// Each cause once for a case and output, bugs first.
    std::vector<RowDiagnosis> diagnoses;
    std::vector<Summary> summaries;
    /// For each kernel that has variants and then, if there are several, for all together.
    std::vector<Choice> choices;
};

Analysis analyse(Rows rows);

}  // namespace flagsweep
