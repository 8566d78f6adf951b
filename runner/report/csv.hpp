#pragma once

#include <string>

#include "report/table.hpp"

namespace flagsweep {

/// RFC 4180 in UTF-8. Numbers round-trip. Text that a spreadsheet would run gets an apostrophe in front.
std::string render_csv(const Sheet& sheet);

}  // namespace flagsweep
