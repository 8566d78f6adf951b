#pragma once

#include "results/analysis/analysis.hpp"
#include "results/journal/journal.hpp"
#include "results/report/table.hpp"

namespace flagsweep::html {

/// The words at the top and the foot of the page: `run`, `notices`, `statuses`, `statements`,
/// `findings`, `limits`, `inputs` and `environment`. The analysis must outlive them.
std::vector<Sheet> answer_sheets(const Results& results, const Analysis& analysis);

}  // namespace flagsweep::html
