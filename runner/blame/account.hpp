#pragma once

#include "blame/blame.hpp"
#include "report/csv.hpp"

namespace flagsweep {

/// One case, for a terminal.
std::string describe_blame(const Blame& blame);

/// blame.csv: a row for each line to blame, each case's worst first.
std::string blame_csv(const std::vector<Blame>& blames, std::string_view config_text, CsvDialect dialect);

}  // namespace flagsweep
