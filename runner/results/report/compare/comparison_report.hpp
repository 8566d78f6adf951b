#pragma once

#include <string>

#include "results/analysis/comparison.hpp"
#include "results/report/table.hpp"

namespace flagsweep {

/// compare.csv: a line for each row that changed. The comparison must outlive the sheet.
Sheet comparison_sheet(const Comparison& comparison);

/// For a terminal: the environment, regressions, other changes, what could not be judged, and the verdict.
std::string describe_comparison(const Comparison& comparison, const Snapshot& before, const Snapshot& after,
                                const Gates& gates);

}  // namespace flagsweep
