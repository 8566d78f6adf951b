#pragma once

#include <filesystem>

#include "base/digest.hpp"
#include "results/report/csv.hpp"

namespace flagsweep {

/// As in the `file_id` and `config_id` columns of a study's table.
inline std::string text_id(Digest text) { return short_id('t', text); }
inline std::string text_id(std::string_view text) { return text_id(digest_of(text)); }

using CaseAndVariant = std::pair<std::string, std::string>;

/// Adds a sheet's lines to a table that starts with `kernel`, `case` and `variant`, and drops those that it
/// had for `replaced`. `own_column` tells the table from others. Throws InputError if it is there and cannot
/// be read.
void update_study_table(const std::filesystem::path& table, const Sheet& fresh, const std::string& own_column,
                        const std::optional<CaseAndVariant>& replaced, CsvDialect dialect);

}  // namespace flagsweep
