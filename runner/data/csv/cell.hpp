#pragma once

#include <optional>
#include <string>
#include <string_view>

// What one cell of a text file says.
namespace flagsweep {

/// Without the blanks around it, no-break spaces included.
std::string_view trim_cell(std::string_view cell);

/// The number in a cell, spelled as C does: a point, no grouping, `inf`, `nan`. `decimal_mark` is '.' or
/// ','; the other may group thousands.
std::optional<std::string> plain_number(std::string_view cell, char decimal_mark, char separator);

/// With either decimal mark.
bool is_number_cell(std::string_view cell, char separator);

/// `NA`, `#N/A`, `#DIV/0!` and the like: what programs write where they have no number.
bool is_missing_mark(std::string_view cell);

/// `#####`, or an error's name in any language, such as `#NENÍ_K_DISPOZICI`. A terse comment looks the same.
bool is_spreadsheet_mark(std::string_view cell);

/// Words or a date, as a title, a heading or a row's name has them. A mistyped number is none.
bool is_label_cell(std::string_view cell);

/// In quotes, shortened, and safe to print.
std::string quoted_cell(std::string_view cell);

}  // namespace flagsweep
