#pragma once

#include <string>

#include "results/report/table.hpp"

namespace flagsweep {

enum class CsvDialect : std::uint8_t {
    decimal_point,  // 1.5,2
    decimal_comma,  // 1,5;2
};

/// RFC 4180 in UTF-8. Numbers round-trip. Text that a spreadsheet would run, or turn into a number or date,
/// gets an apostrophe in front. Only a table with more than ASCII has a byte-order mark: spreadsheets need
/// one there, and some scripts trip over it.
std::string render_csv(const Sheet& sheet, CsvDialect dialect = CsvDialect::decimal_point);

}  // namespace flagsweep
