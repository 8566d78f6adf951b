#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

/// The local variables that a line reads, and that are declared with no initial value.
std::vector<std::string> variables_declared_unset(std::string_view text, int line);

}  // namespace flagsweep
