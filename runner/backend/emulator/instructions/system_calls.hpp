#pragma once

#include <span>
#include <string>

#include "backend/emulator/decode/emitter.hpp"

namespace flagsweep::emulator {

/// A call of a function that the driver provides: `vprintf` or `__assertfail`. Others are refused.
void decode_system_call(Emitter& out, const std::string& name, std::span<const ptx::Operand> arguments,
                        std::span<const ptx::Operand> results);

}  // namespace flagsweep::emulator
