#pragma once

#include <string>
#include <string_view>

// What a spreadsheet would make of a piece of text.
namespace flagsweep {

bool is_ascii(std::string_view text);

/// Valid UTF-8 that XML can hold: U+FFFD stands for each stray byte and control character. Tabs and line
/// ends stay.
std::string well_formed(std::string text);

/// Whether the whole text spells a finite number as C does.
bool is_finite_number(std::string_view text);

bool looks_like_formula(std::string_view text);

/// Whether a spreadsheet or pandas would take it for a number, date, time, truth value or missing value.
bool looks_like_value(std::string_view text);

std::string lower_case(std::string_view text);

}  // namespace flagsweep
