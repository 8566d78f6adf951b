#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flagsweep {

struct NvrtcJob {
    std::string name;
    std::string text;
    std::vector<std::string> options;
    std::vector<std::string> name_expressions;
    /// The text starts with this many bytes of directives alone, whose headers can be precompiled.
    std::size_t head_bytes = 0;
};

struct CompilerOutput {
    bool succeeded = false;
    std::string log;
    std::string ptx;
    std::string cubin;
    std::vector<std::string> lowered_names;  // one for each name expression
    std::vector<std::string> notes;          // for the user
};

/// One compilation, never from NVRTC's own cache, with the toolkit's headers on the include path.
CompilerOutput run_nvrtc(const NvrtcJob& job);

/// Pays what a process's first compilation costs, once. `run_nvrtc` calls it.
void settle_nvrtc();

/// Once a process has compiled with precise division or precise roots, NVRTC never again turns 1 / sqrtf(x)
/// into rsqrt there, as nvcc does where both are off. If this is true, only a new process gives nvcc's code.
bool may_depend_on_earlier_compilations(const std::vector<std::string>& options, std::string_view ptx);

/// Loads the library that holds NVRTC's built-in header. Empty if there is none.
std::filesystem::path builtins_library();

/// Sets the room for precompiled headers. False if this NVRTC has none, as before 12.8.
bool set_precompiling_heap(std::size_t bytes);

inline constexpr int first_nvrtc_with_minimal_mode = 12040;
/// The precompiled headers of later releases are not rewritten, since their format has not been tested.
inline constexpr int last_nvrtc_tested = 13000;

/// 13000 for 13.0, as CUDA_VERSION counts.
int nvrtc_version();

/// The folders that hold the toolkit's headers, CCCL's included. Empty if there are none.
const std::vector<std::filesystem::path>& toolkit_include_dirs();

}  // namespace flagsweep
