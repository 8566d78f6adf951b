#pragma once

#include <string>
#include <vector>

#include "report/result_sheets.hpp"

namespace flagsweep {

/// Lines of cells in aligned columns.
std::string align_columns(const std::vector<std::vector<std::string>>& lines);

/// Lines that fit a wide terminal, each after `indent`.
std::string wrapped(std::string_view text, std::string_view indent);

/// "1.25 times (1.21 to 1.29)"; the speed-up must have an interval.
std::string speedup_text(const Speedup& speedup);

/// Users' text with nothing in it that a terminal would obey.
std::string printable(std::string text);

/// For each output: the baseline, the variant with the worst error, the fastest one, and the libraries.
std::string closing_table(const Rows& rows, const std::string& metric);

/// Each distinct failure once, and the count of rows by status.
std::string status_summary(const Rows& rows);

}  // namespace flagsweep
