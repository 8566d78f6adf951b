#pragma once

#include <cupti.h>

#include <string>

namespace flagsweep::capture {

// clang-format off
#define FLAGSWEEP_CAPTURE_DRIVER(X) \
    X(cuCtxSynchronize) X(cuFuncGetModule) X(cuFuncGetParamInfo) X(cuGetErrorName) X(cuKernelGetFunction) \
    X(cuMemcpy) X(cuModuleGetGlobal_v2)
#define FLAGSWEEP_CAPTURE_CUPTI(X) \
    X(cuptiActivityEnable) X(cuptiActivityFlushAll) X(cuptiActivityGetNextRecord) \
    X(cuptiActivityRegisterCallbacks) X(cuptiEnableCallback) X(cuptiGetCallbackName) X(cuptiSubscribe)
// clang-format on

/// The driver and CUPTI, opened by name, so that the library builds where neither is installed.
struct Api {
#define FLAGSWEEP_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
    FLAGSWEEP_CAPTURE_DRIVER(FLAGSWEEP_MEMBER)
    FLAGSWEEP_CAPTURE_CUPTI(FLAGSWEEP_MEMBER)
#undef FLAGSWEEP_MEMBER
};

/// These throw std::runtime_error.
void open_api(const std::string& cupti_path);
void check(CUresult result, const char* doing);
std::string name_of(CUresult result);

/// Throws if one of the program's kernels has failed.
void wait_for_device();

const Api& api();

}  // namespace flagsweep::capture
