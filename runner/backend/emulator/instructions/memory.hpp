#pragma once

#include "backend/emulator/decode/emitter.hpp"

namespace flagsweep::emulator {

/// Orders the accesses before it, which matters only to the search for hazards.
void emit_fence(Emitter& out);

/// The value of one of a call's `.param` variables, and the reverse.
Slot load_variable(Emitter& out, const ptx::Operand& variable, Type type);
void store_variable(Emitter& out, const ptx::Operand& variable, Type type, Slot value);

}  // namespace flagsweep::emulator
