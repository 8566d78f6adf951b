#include "capture/library/driver.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace flagsweep::capture {
namespace {

Api opened;

void* require(void* found) {
    if (found == nullptr) throw std::runtime_error(dlerror());
    return found;
}

}  // namespace

void open_api(const std::string& cupti_path) {
    void* library = require(dlopen("libcuda.so.1", RTLD_NOW));
#define FLAGSWEEP_FIND(name) \
    opened.name = reinterpret_cast<decltype(opened.name)>(require(dlsym(library, #name)));
    FLAGSWEEP_CAPTURE_DRIVER(FLAGSWEEP_FIND)
    library = require(dlopen(cupti_path.c_str(), RTLD_NOW));
    FLAGSWEEP_CAPTURE_CUPTI(FLAGSWEEP_FIND)
#undef FLAGSWEEP_FIND
}

std::string name_of(CUresult result) {
    const char* name = "an unknown error";
    opened.cuGetErrorName(result, &name);
    return name;
}

void check(CUresult result, const char* doing) {
    if (result != CUDA_SUCCESS) throw std::runtime_error(std::string(doing) + " gave " + name_of(result));
}

void wait_for_device() {
    if (const CUresult result = opened.cuCtxSynchronize(); result != CUDA_SUCCESS)
        throw std::runtime_error("an earlier kernel failed with " + name_of(result));
}

const Api& api() { return opened; }

}  // namespace flagsweep::capture
