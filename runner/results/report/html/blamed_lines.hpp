#pragma once

#include <filesystem>

#include "results/analysis/analysis.hpp"
#include "results/journal/records.hpp"
#include "results/report/table.hpp"

namespace flagsweep::html {

/// `blame` has the lines of the folder's blame.csv, and in `stale` why a line is not current. `blame_state`
/// has the command that would blame the worst change, and the problem with a file that cannot be read.
std::vector<Sheet> blame_sheets(const RunRecord& run, const Analysis& analysis,
                                const std::filesystem::path& folder);

}  // namespace flagsweep::html
