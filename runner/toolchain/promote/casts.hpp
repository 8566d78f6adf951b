#pragma once

#include <string>
#include <string_view>

#include "toolchain/source/unit.hpp"

namespace flagsweep {

/// The text of the static assertion that a cast fails if promotion changes what it reads.
inline constexpr std::string_view punning_mark = "flagsweep_punning";

/// Routes each cast of a pointer or a reference through that assertion. Returns its declarations.
std::string check_casts(const Unit& unit, Tokens& tokens);

}  // namespace flagsweep
