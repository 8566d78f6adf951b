#pragma once

#include <string>

namespace flagsweep {

/// In double quotes, for configs that flagsweep writes.
std::string toml_string(const std::string& text);

}  // namespace flagsweep
