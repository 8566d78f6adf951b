#pragma once

#include <memory>

#include "backend/emulator/decode/symbols.hpp"
#include "backend/emulator/hopper/ptxas.hpp"

namespace flagsweep::emulator {

namespace trace {
struct Instrumentation;
}

/// `module` must outlive the kernel. `globals` has the addresses of its variables and functions. With
/// `tracing`, the kernel runs only under a Tracer.
std::unique_ptr<Kernel> decode_kernel(const ptx::Module& module, const ptx::Function& entry,
                                      const SymbolTable& globals, hopper::PtxasMode ptxas_mode,
                                      trace::Instrumentation* tracing = nullptr);

}  // namespace flagsweep::emulator
