#pragma once

#include "results/analysis/analysis.hpp"
#include "results/report/table.hpp"

namespace flagsweep::html {

/// What the charts need beyond the CSV files' columns, so that the script judges nothing itself:
/// `result_marks`, `attribution_marks` and `diagnosis_marks` go line for line with those tables, and
/// `metrics` and `ulp_bins` name the scales. The analysis must outlive them.
std::vector<Sheet> mark_sheets(const Analysis& analysis);

}  // namespace flagsweep::html
