#pragma once

#include <string>
#include <vector>

#include "results/analysis/analysis.hpp"
#include "results/report/result_sheets.hpp"

namespace flagsweep {

/// Lines of cells in aligned columns.
std::string align_columns(const std::vector<std::vector<std::string>>& lines);

/// Lines of at most 100 columns: the first after `indent`, and the others after `hanging` if that is given.
std::string wrapped(std::string_view text, std::string_view indent, std::string_view hanging = "");

/// Users' text with nothing in it that a terminal would obey.
std::string printable(std::string text);

/// For each output: the baseline, the variant with the worst error, the fastest one, and the libraries.
std::string closing_table(const Rows& rows, const std::string& metric);

/// The count of rows by status, and of bugs.
std::string closing_line(const Analysis& analysis);

}  // namespace flagsweep
