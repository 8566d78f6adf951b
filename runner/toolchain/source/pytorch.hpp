#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What NVRTC gets for PyTorch's headers. Most are host code, and only the few that kernels can use are read:
/// from PyTorch where it is installed, and otherwise from stand-ins.
namespace flagsweep {

/// Whether an `#include` names one.
bool is_pytorch_header(std::string_view name);

/// Whether it is one of the two include folders of an installation.
bool is_pytorch_folder(const std::filesystem::path& folder);

/// The include folders that an extension's build would get from the `python3` on PATH. Empty if that has no
/// PyTorch, or FLAGSWEEP_FIND_PYTORCH is 0.
const std::vector<std::string>& installed_pytorch_folders();

struct PytorchHeader {
    std::string path;
    std::optional<std::string> text;  // absent for a file that is to be read
};

PytorchHeader pytorch_header(const std::string& name, const std::vector<std::string>& include_dirs);

/// Ours, for the headers whose names start with one of `replaces`.
struct PytorchStandIn {
    std::string_view name;
    std::string_view replaces;
    std::string_view text;
    /// PyTorch's own is entangled with host code.
    bool is_always_used = false;
};

/// The last one is for any other header.
const std::vector<PytorchStandIn>& pytorch_stand_ins();

/// PyTorch builds an extension without the operators and conversions of `__half`, which would compete with
/// those of `at::Half`.
inline constexpr std::string_view pytorch_build_macros =
    "#define __CUDA_NO_HALF_OPERATORS__\n#define __CUDA_NO_HALF2_OPERATORS__\n"
    "#define __CUDA_NO_HALF_CONVERSIONS__\n#define __CUDA_NO_BFLOAT16_CONVERSIONS__\n";

}  // namespace flagsweep
