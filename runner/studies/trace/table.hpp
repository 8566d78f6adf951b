#pragma once

#include "results/report/csv.hpp"
#include "studies/trace/traced_case.hpp"

namespace flagsweep {

/// Puts the case's lines into trace.csv, in place of those that it has for this case and variant. A trace
/// that failed changes no line. Throws InputError if the table is there and cannot be read.
void store_trace(const TracedCase& traced, const std::filesystem::path& table, std::string_view config_text,
                 CsvDialect dialect);

std::vector<Heading> trace_headings();

}  // namespace flagsweep
