#include "backend/gpu/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace flagsweep {
namespace {

std::vector<std::string> settings_starting(std::initializer_list<std::string_view> starts) {
    std::vector<std::string> settings;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view setting = *entry;
        if (std::ranges::any_of(starts, [&](std::string_view start) { return setting.starts_with(start); }))
            settings.emplace_back(setting);
    }
    std::ranges::sort(settings);
    return settings;
}

}  // namespace

std::vector<std::string> cublas_overrides() {
    return settings_starting(
        {"NVIDIA_TF32_OVERRIDE=", "CUBLAS_EMULAT", "CUBLAS_WORKSPACE_CONFIG=", "CUBLAS_LOG", "CUBLASLT_"});
}

std::vector<std::string> cuda_overrides() {
    return settings_starting(
        {"CUDA_LAUNCH_BLOCKING=", "CUDA_SCALE_LAUNCH_QUEUES=", "CUDA_DEVICE_WAITS_ON_EXCEPTION=",
         "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=", "CUDA_FORCE_PTX_JIT=", "CUDA_FORCE_JIT="});
}

std::vector<std::string> cuda_settings_in_force() {
    return settings_starting(
        {"CUDA_INJECTION64_PATH=", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=", "CUDA_AUTO_BOOST="});
}

std::vector<std::string> notes_on_cuda_settings() {
    std::vector<std::string> notes;
    for (const std::string& setting : cuda_overrides())
        notes.push_back(setting + " is ignored, since it would spoil the measurements");
    for (const std::string& setting : cuda_settings_in_force())
        notes.push_back(setting + " is set, and may change the times");
    return notes;
}

void clear_settings(const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) unsetenv(setting.substr(0, setting.find('=')).c_str());
}

}  // namespace flagsweep
