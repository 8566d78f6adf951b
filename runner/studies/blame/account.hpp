#pragma once

#include "results/report/csv.hpp"
#include "studies/blame/blame.hpp"

namespace flagsweep {

/// One case, for a terminal.
std::string describe_blame(const Blame& blame);

/// Puts the case's lines into blame.csv, worst first, in place of those that it has for this case and
/// variant. A search that failed changes no line. Throws InputError if the table is there and cannot be read.
void store_blame(const Blame& blame, const std::filesystem::path& table, std::string_view config_text,
                 CsvDialect dialect);

}  // namespace flagsweep
