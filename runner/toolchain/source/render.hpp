#pragma once

#include <string>

#include "toolchain/source/unit.hpp"

namespace flagsweep {

/// Source text in which each token stands at its line of the user's file and, where it can, its column.
std::string render(const Unit& unit, TokenSpan tokens);

}  // namespace flagsweep
