#pragma once

#include <filesystem>

#include "results/journal/records.hpp"
#include "results/report/table.hpp"

namespace flagsweep::html {

/// `trace` has the lines of the folder's trace.csv, and in `stale` why a line is not current. `trace_state`
/// has the problem with a file that cannot be read.
std::vector<Sheet> trace_sheets(const RunRecord& run, const std::filesystem::path& folder);

}  // namespace flagsweep::html
