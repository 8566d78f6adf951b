#pragma once

#include <filesystem>
#include <string>

namespace flagsweep {

/// The example configs that were installed with this program, or its checkout's. Empty if there are none.
std::filesystem::path examples_folder();

/// A config's first line, which shows editors the schema. Empty if that is not installed.
std::string schema_directive();

}  // namespace flagsweep
