#pragma once

#include <string>
#include <string_view>

#include "toolchain/compiler.hpp"

namespace flagsweep {

/// 90 for `sm_90a` or `compute_90`.
int architecture_number(std::string_view name);

/// The architecture whose PTX a request compiles: `sm_90`. Of several -gencode options, it is the one that
/// the driver would choose for the device.
std::string architecture_of(const CompileRequest& request);

/// What to assemble PTX of `target` for: the target if the device runs its machine code, else the device.
std::string machine_architecture(const std::string& target, int device);

/// The architecture in the `.target` directive; empty if there is none.
std::string target_of_ptx(std::string_view ptx);

}  // namespace flagsweep
