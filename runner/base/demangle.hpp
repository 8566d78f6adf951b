#pragma once

#include <string>

namespace flagsweep {

/// A C++ name for a mangled one; any other text as it is.
std::string demangled(const std::string& name);

}  // namespace flagsweep
