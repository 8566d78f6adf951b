#pragma once

#include <string>

#include "backend/emulator/decode/emitter.hpp"

namespace flagsweep::emulator {

/// The value of `%tid.x` and its like.
Slot read_special_register(Emitter& out, const std::string& name);

}  // namespace flagsweep::emulator
