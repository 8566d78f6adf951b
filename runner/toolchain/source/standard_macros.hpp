#pragma once

#include <map>
#include <string>

namespace flagsweep {

/// A constant that nvcc gets from the host's compiler or C library, and that NVRTC lacks.
struct StandardMacro {
    /// The C header without `.h`. Empty for those that nvcc gives every file.
    std::string header;
    std::string value;
};

const std::map<std::string, StandardMacro, std::less<>>& standard_macros();

}  // namespace flagsweep
