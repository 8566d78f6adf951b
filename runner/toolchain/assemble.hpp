#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "model/program.hpp"

namespace flagsweep {

/// What nvcc and NVRTC pass on to `ptxas`, of these translated options.
std::vector<std::string> ptxas_arguments(const std::vector<std::string>& options);

/// Sets what the emulator must know of `ptxas` under these options.
void describe_ptxas(const std::vector<std::string>& options, Module& module);

/// The `ptxas` programs that are installed, that of the loaded NVRTC's release first.
std::vector<std::filesystem::path> find_assemblers();

Digest assembler_identity();

/// A cubin that runs on a device of this architecture. `name` stands for the text in messages. Throws
/// VariantFailure, and MachineError if there is no `ptxas`.
std::string assemble(const std::string& ptx, const std::vector<std::string>& options, int architecture,
                     const std::string& name = "PTX");

}  // namespace flagsweep
