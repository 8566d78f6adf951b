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

/// 13000 for 13.0, as CUDA_VERSION counts.
int nvrtc_version();

/// The folders that hold the toolkit's headers, CCCL's included. Empty if there are none.
const std::vector<std::filesystem::path>& toolkit_include_dirs();

}  // namespace flagsweep
