#pragma once

#include "backend/emulator/decode/emitter.hpp"

namespace flagsweep::emulator {

/// How two numbers can stand to each other.
namespace relation {
inline constexpr u32 less = 1, equal = 2, greater = 4, unordered = 8;
}

/// Those in which the instruction's comparison is true.
u32 passing_relations(const Emitter& out);

}  // namespace flagsweep::emulator
