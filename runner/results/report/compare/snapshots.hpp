#pragma once

#include <filesystem>
#include <string>

#include "results/analysis/snapshot.hpp"

namespace flagsweep {

/// From a run's folder or from a results.csv, which a spreadsheet may have saved again. A folder without a
/// journal stands for its results.csv. Throws InputError.
Snapshot read_snapshot(const std::filesystem::path& path, const std::string& metric);

}  // namespace flagsweep
