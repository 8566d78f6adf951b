#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flagsweep {

/// How the user's build compiles one CUDA file.
struct BuildUnit {
    std::filesystem::path source;      // absolute
    std::vector<std::string> options;  // as translate_options spells them
};

/// The CUDA files of an nvcc command, which runs in `folder`. Throws InputError.
std::vector<BuildUnit> units_of_line(const std::string& line, const std::filesystem::path& folder);

/// The nvcc commands of a compile_commands.json, or of the one in a folder. Throws InputError.
std::vector<BuildUnit> units_of_database(std::filesystem::path path);

}  // namespace flagsweep
