#pragma once

#include <string>
#include <vector>

#include "results/report/table.hpp"

namespace flagsweep::html {

/// Appends the sheets by name, as script/data.js reads them. The JSON is valid UTF-8 and has no '<', so it is
/// safe inside a script element.
///
/// A column lists its `values`, with few repeats, and `places` spells each row's place among them in as many
/// base-64 digits as the last place needs. Numbers round-trip; infinity is 1e999, NaN the text "nan", and
/// empty text null.
void append_json(std::string& json, const std::vector<Sheet>& sheets);

}  // namespace flagsweep::html
