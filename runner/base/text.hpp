#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flagsweep {

/// A text file's bytes as UTF-8 with no byte-order mark. UTF-16 is known by its mark.
std::string decode_text(std::string bytes);

std::string_view trim(std::string_view text);

/// Letters, digits and '_', not starting with a digit.
bool is_identifier(std::string_view text);

/// For people: "1.5 GiB".
std::string format_bytes(double bytes);

/// For people, in so many significant digits: "0.25", "2000", "1.54e-06".
std::string figure(double value, int digits = 3);

/// The significant digits, at least 3, that show how far apart two numbers are.
int digits_telling_apart(double first, double second);

/// "1 case", "2 cases".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace flagsweep
