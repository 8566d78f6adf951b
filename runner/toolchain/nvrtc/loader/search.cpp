#include "toolchain/nvrtc/loader/search.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace flagsweep {
namespace {

using Folders = std::vector<std::filesystem::path>;

/// The paths in a variable such as PATH.
Folders folders_in(const NvrtcClues& clues, const std::string& variable) {
    const auto found = clues.environment.find(variable);
    std::istringstream list(found == clues.environment.end() ? "" : found->second);
    Folders folders;
    for (std::string folder; std::getline(list, folder, ':');)
        if (!folder.empty()) folders.emplace_back(folder);
    return folders;
}

/// The folders in `parent` whose names start with `stem`, the last in the alphabet first.
Folders folders_starting(const std::filesystem::path& parent, std::string_view stem) {
    Folders folders;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(parent, ignored))
        if (entry.path().filename().string().starts_with(stem)) folders.push_back(entry.path());
    std::sort(folders.rbegin(), folders.rend());
    return folders;
}

/// A toolkit, a conda or Python environment, or a folder that pip filled with --target.
void add_installation(Folders& folders, const std::filesystem::path& prefix) {
    folders.insert(folders.end(), {prefix / "lib64", prefix / "lib"});
    Folders sites{prefix};
    for (const auto& python : folders_starting(prefix / "lib", "python3"))
        sites.insert(sites.end(), {python / "site-packages", python / "dist-packages"});
    for (const auto& site : sites)
        folders.insert(folders.end(), {site / "nvidia/cu13/lib", site / "nvidia/cuda_nvrtc/lib"});
}

/// On another machine, the build's path may be one that any user can create.
bool belongs_to_user_or_root(const std::filesystem::path& folder) {
    struct stat status {};
    return stat(folder.c_str(), &status) == 0 && (status.st_uid == 0 || status.st_uid == getuid());
}

Folders library_folders(const NvrtcClues& clues) {
    Folders folders;
    const auto add_each = [&](const Folders& prefixes) {
        for (const auto& prefix : prefixes) add_installation(folders, prefix);
    };
    add_each(folders_in(clues, "CUDA_PATH"));
    add_each(folders_in(clues, "CUDA_HOME"));
    for (const auto& folder : folders_in(clues, "LD_LIBRARY_PATH")) folders.push_back(folder);
    if (belongs_to_user_or_root(clues.build_folder)) folders.push_back(clues.build_folder);
    add_each({clues.root / "usr/local/cuda"});
    add_each(folders_in(clues, "CONDA_PREFIX"));
    add_each(folders_in(clues, "VIRTUAL_ENV"));
    std::error_code ignored;
    for (const auto& bin : folders_in(clues, "PATH")) {
        if (const auto nvcc = canonical(bin / "nvcc", ignored); !nvcc.empty())
            add_each({nvcc.parent_path().parent_path()});
        if (exists(bin / "python3", ignored)) add_each({bin / ".."});
    }
    add_each(folders_starting(clues.root / "usr/local", "cuda-"));
    add_each({clues.root / "opt/cuda", clues.root / "usr/local"});
    for (const auto& home : folders_in(clues, "HOME")) add_each({home / ".local"});
    return folders;
}

}  // namespace

NvrtcClues nvrtc_clues_of_this_process() {
    NvrtcClues clues{.build_folder = FLAGSWEEP_BUILD_NVRTC_FOLDER};
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view setting = *entry;
        const std::size_t sign = setting.find('=');
        clues.environment.emplace(setting.substr(0, sign), setting.substr(sign + 1));
    }
    return clues;
}

std::filesystem::path find_nvrtc(const NvrtcClues& clues) {
    std::error_code ignored;
    for (const auto& folder : library_folders(clues))
        for (const char* name : nvrtc_file_names)
            if (exists(folder / name, ignored)) return folder / name;
    return {};
}

}  // namespace flagsweep
