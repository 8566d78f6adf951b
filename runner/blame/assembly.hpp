#pragma once

#include "compile/compiler.hpp"

namespace flagsweep {

/// A compilation that turns `ptx` into a cubin, with the `ptxas` options of `original`.
///
/// NVRTC takes no PTX, so the text travels as the inline assembly of an empty kernel. That reaches the
/// very `ptxas` that built the real variants, which the driver's is not, and needs no further library.
CompileRequest assembly_request(const std::string& ptx, const CompileRequest& original);

}  // namespace flagsweep
