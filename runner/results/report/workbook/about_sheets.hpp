#pragma once

#include <vector>

#include "results/analysis/analysis.hpp"
#include "results/journal/journal.hpp"
#include "results/report/table.hpp"

namespace flagsweep {

/// The answer and the findings, as the terminal has them.
Sheet answer_sheet(const Results& results, const Analysis& analysis);

/// When, where and from what the run was made, and whether it is finished.
Sheet environment_sheet(const Results& results);

/// The meaning of every column of `sheets`.
Sheet legend_sheet(const std::vector<Sheet>& sheets);

}  // namespace flagsweep
