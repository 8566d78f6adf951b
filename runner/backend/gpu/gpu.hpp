#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "model/backend.hpp"

namespace flagsweep {

/// False only where no NVIDIA driver is installed at all. A broken one counts as installed.
bool gpu_driver_installed();

/// These throw MachineError, with the remedy, where the driver or the device is missing or unusable.
std::vector<DeviceInfo> list_gpus();
DeviceInfo describe_gpu(int ordinal);
std::unique_ptr<Backend> make_gpu_backend(int ordinal = 0);

/// The file that cuBLAS would be loaded from, found without loading it; empty if there is none.
const std::filesystem::path& cublas_library();

/// cuBLAS's version. Throws VariantFailure where it cannot be loaded.
std::string cublas_version();

}  // namespace flagsweep
