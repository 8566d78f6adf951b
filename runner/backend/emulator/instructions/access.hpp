#pragma once

#include <span>

#include "backend/emulator/decode/emitter.hpp"

/// Every access to memory passes through here, and is checked.
namespace flagsweep::emulator {

/// The host address behind a generic one. Crashes the run if the access is out of bounds or misaligned.
std::byte* resolve(Context& context, const Op& op, unsigned lane, u64 address, u32 bytes, bool writes);

/// The state space among the instruction's modifiers.
ptx::Space space_of(const Emitter& out);

/// An op with its Locator, its address (the first source, and `immediate`) and its size filled in.
Op begin_access(Emitter& out, const ptx::Operand& address, ptx::Space space, u32 bytes, bool writes);

/// Gives a plain load or store a shortcut for lanes that touch neighbouring words, or all one word. The op's
/// own handler still gets every other case, and every access that is watched or at fault.
void add_shortcut(Emitter& out, const ptx::Operand& address, Op& op);

/// The elements of a `.v2` or `.v4` operand, or else the operand itself.
std::span<const ptx::Operand> elements_of(const Emitter& out, const ptx::Operand& operand);

/// Whether threads of other blocks can reach the space.
inline bool is_device_wide(ptx::Space space) {
    return space == ptx::Space::global || space == ptx::Space::generic;
}

}  // namespace flagsweep::emulator
