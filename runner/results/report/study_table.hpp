#pragma once

#include <filesystem>

#include "results/report/csv.hpp"

namespace flagsweep {

using CaseAndVariant = std::pair<std::string, std::string>;

/// Adds a sheet's lines to a table that starts with `kernel`, `case` and `variant`, and drops those that it
/// had for `replaced`. `own_column` tells the table from others. Throws InputError if it is there and cannot
/// be read.
void update_study_table(const std::filesystem::path& table, const Sheet& fresh, const std::string& own_column,
                        const std::optional<CaseAndVariant>& replaced, CsvDialect dialect);

}  // namespace flagsweep
