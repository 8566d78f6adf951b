#pragma once

#include <filesystem>
#include <string>

#include "journal/journal.hpp"

namespace flagsweep {

/// Replaces every table in the output folder, each atomically.
void write_tables(const Results& results, const std::filesystem::path& folder, const std::string& metric);

}  // namespace flagsweep
