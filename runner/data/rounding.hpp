#pragma once

#include "data/array.hpp"

namespace flagsweep {

/// A decimal number is no value of a binary type, but may be how one is printed.
enum class Spelling : std::uint8_t { binary, decimal };

/// "<origin> to f16 (63 of 64 values changed)", or empty if the float type holds all that `given` says.
std::string describe_rounding(std::string_view origin, const TrueValues& given, ElementType type,
                              Spelling spelling);

}  // namespace flagsweep
