// NVRTC's functions, which load the library on first use and pass the call on. So the program starts, and
// reads results, on a machine without NVRTC, and one binary works with either major release.
#include <dlfcn.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include "base/errors.hpp"
#include "toolchain/nvrtc/loader/search.hpp"

namespace flagsweep {
namespace {

constexpr const char* how_to_get_nvrtc = R"(Do one of these:
  - install the CUDA Toolkit, from https://developer.nvidia.com/cuda-downloads
  - set CUDA_PATH to a toolkit, or to a conda or Python environment, that has NVRTC 12 or 13
  - in a conda environment: conda install -c conda-forge cuda-version=13.0 cuda-nvrtc cuda-cudart-dev cuda-cccl
  - in a Python environment: pip install "cuda-toolkit[nvrtc,cudart,cccl,crt]==13.0.*")";

void* open_nvrtc() {
    if (const auto file = find_nvrtc(nvrtc_clues_of_this_process()); !file.empty()) {
        if (void* library = dlopen(file.c_str(), RTLD_LAZY)) return library;
        throw MachineError(fmt::format("cannot load NVRTC: {}. {}", dlerror(), how_to_get_nvrtc));
    }
    for (const char* name : nvrtc_file_names)
        if (void* library = dlopen(name, RTLD_LAZY)) return library;  // a distribution's package
    throw MachineError(fmt::format("NVRTC, which compiles the kernels, was not found. {}", how_to_get_nvrtc));
}

void* nvrtc_function(const char* name) {
    static void* const library = open_nvrtc();
    void* function = dlsym(library, name);
    if (function == nullptr)
        throw MachineError(fmt::format("this NVRTC has no {}. {}", name, how_to_get_nvrtc));
    return function;
}

}  // namespace
}  // namespace flagsweep

#define FLAGSWEEP_REAL(name) reinterpret_cast<decltype(&(name))>(flagsweep::nvrtc_function(#name))

const char* nvrtcGetErrorString(nvrtcResult result) { return FLAGSWEEP_REAL(nvrtcGetErrorString)(result); }
nvrtcResult nvrtcVersion(int* major, int* minor) { return FLAGSWEEP_REAL(nvrtcVersion)(major, minor); }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return FLAGSWEEP_REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int* list) { return FLAGSWEEP_REAL(nvrtcGetSupportedArchs)(list); }
nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* text, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names) {
    return FLAGSWEEP_REAL(nvrtcCreateProgram)(program, text, name, header_count, headers, header_names);
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
    return FLAGSWEEP_REAL(nvrtcDestroyProgram)(program);
}
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
    return FLAGSWEEP_REAL(nvrtcAddNameExpression)(program, expression);
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options) {
    return FLAGSWEEP_REAL(nvrtcCompileProgram)(program, option_count, options);
}
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** name) {
    return FLAGSWEEP_REAL(nvrtcGetLoweredName)(program, expression, name);
}

#define FLAGSWEEP_OUTPUT(name)                                   \
    nvrtcResult name##Size(nvrtcProgram program, size_t* size) { \
        return FLAGSWEEP_REAL(name##Size)(program, size);        \
    }                                                            \
    nvrtcResult name(nvrtcProgram program, char* bytes) { return FLAGSWEEP_REAL(name)(program, bytes); }

FLAGSWEEP_OUTPUT(nvrtcGetProgramLog)
FLAGSWEEP_OUTPUT(nvrtcGetPTX)
FLAGSWEEP_OUTPUT(nvrtcGetCUBIN)

#undef FLAGSWEEP_OUTPUT
#undef FLAGSWEEP_REAL
