#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/compiler_kind.hpp"

namespace flagsweep {

/// A commented config for `entry`, or for every kernel of the file if that is empty. Throws InputError
/// if the file cannot be read, or has no such kernel that compiles.
std::string starter_config(const std::filesystem::path& source, const std::string& entry,
                           const std::vector<std::filesystem::path>& include_dirs,
                           Compiler compiler = Compiler::nvrtc);

}  // namespace flagsweep
