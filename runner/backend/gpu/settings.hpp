#pragma once

#include <string>
#include <vector>

// Variables in the environment that would change a measurement, each as NAME=value.
namespace flagsweep {

/// Those for cuBLAS's arithmetic and logging. Its rows ignore them.
std::vector<std::string> cublas_overrides();

/// Those that have the driver wait on launches or faults, or refuse machine code. All rows ignore them.
std::vector<std::string> cuda_overrides();

/// Those that are not flagsweep's to undo: a profiler, or a share of the GPU.
std::vector<std::string> cuda_settings_in_force();

std::vector<std::string> notes_on_cuda_settings();

void clear_settings(const std::vector<std::string>& settings);

}  // namespace flagsweep
