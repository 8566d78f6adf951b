#include "backend/gpu/cublas_api.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include "backend/gpu/gpu.hpp"
#include "backend/gpu/settings.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep::gpu {
namespace {

void* open_cublas() {
    clear_settings(cublas_overrides());
    if (cublas_library().empty()) throw VariantFailure(Status::unsupported, "cuBLAS is not installed");
    void* library = dlopen(cublas_library().c_str(), RTLD_LAZY);
    if (library == nullptr)
        throw VariantFailure(Status::unsupported, fmt::format("cannot load cuBLAS: {}", dlerror()));
    return library;
}

std::filesystem::path find_cublas() {
    const NvrtcInfo nvrtc = nvrtc_info();
    const std::string name = fmt::format("libcublas.so.{}", std::stoi(nvrtc.version));
    // Beside NVRTC in a toolkit or a conda environment, and in a folder of its own among older wheels.
    const std::filesystem::path beside = nvrtc.library.parent_path();
    std::error_code missing;
    for (const auto& folder : {beside, beside / "../../cublas/lib"}) {
        if (auto file = std::filesystem::canonical(folder / name, missing); !missing) return file;
    }
    void* library = dlopen(name.c_str(), RTLD_LAZY);
    link_map* loaded = nullptr;
    if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) return {};
    return std::filesystem::canonical(loaded->l_name, missing);
}

}  // namespace

void* cublas_function(std::string_view name) {
    static void* const library = open_cublas();
    void* function = dlsym(library, std::string(name).c_str());
    if (function == nullptr)
        throw VariantFailure(Status::unsupported, fmt::format("this cuBLAS has no {}", name));
    return function;
}

void check_cublas(int status, std::string_view name) {
    if (status == 0) return;
    auto* describe = reinterpret_cast<const char* (*)(int)>(cublas_function("cublasGetStatusString"));
    const std::string cause = fmt::format("{}: {}", name, describe(status));
    if (status == cublas::not_supported || status == cublas::architecture_mismatch)
        throw VariantFailure(Status::unsupported, cause);
    throw VariantFailure(Status::launch_error, cause,
                         status == cublas::invalid_value ? Fault::other : Fault::machine);
}

void* cublas_handle() {
    static void* const handle = [] {
        void* created = nullptr;
        check_cublas(reinterpret_cast<int (*)(void**)>(cublas_function("cublasCreate_v2"))(&created),
                     "cublasCreate");
        return created;
    }();
    return handle;
}

}  // namespace flagsweep::gpu

namespace flagsweep {

const std::filesystem::path& cublas_library() {
    static const std::filesystem::path file = gpu::find_cublas();
    return file;
}

std::string cublas_version() {
    auto* property = reinterpret_cast<int (*)(int, int*)>(gpu::cublas_function("cublasGetProperty"));
    std::string version;
    for (int part = 0; part < 3; ++part) {  // major, minor, patch
        int number = 0;
        gpu::check_cublas(property(part, &number), "cublasGetProperty");
        version += fmt::format("{}{}", part == 0 ? "" : ".", number);
    }
    return version;
}

}  // namespace flagsweep
