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

struct NvrtcOutput {
    bool succeeded = false;
    std::string log;
    std::string ptx;
    std::string cubin;
    std::vector<std::string> lowered_names;  // one for each name expression
};

/// One compilation, never from NVRTC's own cache, with the toolkit's headers on the include path.
NvrtcOutput run_nvrtc(const NvrtcJob& job);

/// NVRTC lets a process's first compilation decide, for good, whether 1 / sqrtf(x) may become rsqrt without
/// ftz. This compiles an empty kernel under default flags, once, so that no result depends on the order of
/// work. `run_nvrtc` calls it.
void settle_nvrtc();

/// Loads the library that holds NVRTC's built-in header. Empty if there is none.
std::filesystem::path builtins_library();

/// Sets the room for precompiled headers. False if this NVRTC has none, as before 12.8.
bool set_precompiling_heap(std::size_t bytes);

inline constexpr int first_nvrtc_with_minimal_mode = 12040;

/// 13000 for 13.0, as CUDA_VERSION counts.
int nvrtc_version();

/// The folders that hold the toolkit's headers, CCCL's included. Empty if there are none.
const std::vector<std::filesystem::path>& toolkit_include_dirs();

}  // namespace flagsweep
