#pragma once

#include "analysis/attribution.hpp"
#include "analysis/summary.hpp"
#include "report/table.hpp"

namespace flagsweep {

struct RowDiagnosis {
    const Row* row = nullptr;
    const Diagnosis* diagnosis = nullptr;
};

/// Each cause once for a case and output, bugs first.
std::vector<RowDiagnosis> diagnoses_in(const Rows& rows);

/// The arguments must outlive these sheets.
Sheet attribution_sheet(const std::vector<Attribution>& attributions);
Sheet summary_sheet(const std::vector<Summary>& summaries);
Sheet distinct_results_sheet(const std::vector<DistinctResult>& results);
Sheet diagnoses_sheet(const std::vector<RowDiagnosis>& diagnoses);

}  // namespace flagsweep
