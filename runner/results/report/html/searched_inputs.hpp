#pragma once

#include <filesystem>

#include "results/analysis/analysis.hpp"
#include "results/journal/records.hpp"
#include "results/report/table.hpp"

namespace flagsweep::html {

/// `search` has the lines of the folder's search.csv, and `search_marks` why one is not current and how to
/// run its config. `search_maps` has the cells of their plots, and `search_state` the command to search with.
std::vector<Sheet> search_sheets(const RunRecord& run, const Analysis& analysis,
                                 const std::filesystem::path& folder);

}  // namespace flagsweep::html
