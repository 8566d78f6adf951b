#pragma once

#include "results/analysis/analysis.hpp"
#include "results/report/table.hpp"

namespace flagsweep {

/// The analysis must outlive these sheets.
Sheet attribution_sheet(const Analysis& analysis);
Sheet summary_sheet(const Analysis& analysis);
Sheet distinct_results_sheet(const Analysis& analysis);
Sheet diagnoses_sheet(const Analysis& analysis);

}  // namespace flagsweep
