#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace flagsweep {

/// What the search for NVRTC goes by.
struct NvrtcClues {
    std::map<std::string, std::string> environment;
    std::filesystem::path build_folder;  // of the NVRTC that the program was built with
    std::filesystem::path root = "/";    // of the file system
};

NvrtcClues nvrtc_clues_of_this_process();

/// The NVRTC library to load: one that the environment names, the build's, or one in a usual place. It may be
/// part of a toolkit, a conda environment or NVIDIA's wheels. Empty if there is none.
std::filesystem::path find_nvrtc(const NvrtcClues& clues);

/// The releases that work, newest first.
inline constexpr std::array nvrtc_file_names{"libnvrtc.so.13", "libnvrtc.so.12"};

}  // namespace flagsweep
