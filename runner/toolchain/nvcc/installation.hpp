#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "toolchain/compiler.hpp"

namespace flagsweep {

/// The nvcc that CUDACXX names, else the one on PATH, else that of a toolkit. Throws MachineError.
std::filesystem::path find_nvcc();

/// "13.0.88". Throws MachineError.
std::string nvcc_version();

/// Makes the snapshot one that this nvcc builds. Throws MachineError.
void choose_nvcc(SourceSnapshot& snapshot);

/// Of nvcc, the programs and the host compiler that it starts, and the variables that they read.
Digest nvcc_identity(const std::vector<std::string>& options);

}  // namespace flagsweep
