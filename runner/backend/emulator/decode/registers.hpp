#pragma once

#include <vector>

#include "backend/emulator/decode/control_flow.hpp"
#include "backend/emulator/machine/op.hpp"

namespace flagsweep::emulator {

Width width_of(ptx::Type type);
u32 slot_bytes(Width width);

/// Gives out the slots of one function's register file.
class RegisterFile {
public:
    /// A released slot is reused only at its own width, because lanes that have diverged share the file.
    Slot acquire(Width width);
    void release(Slot slot);
    /// Makes later slots distinct from all so far.
    void forget_released() { released_ = {}; }
    u32 bytes() const { return bytes_; }

private:
    static constexpr u32 predicate_group_bytes = 64;

    std::array<std::vector<Slot>, 3> released_;
    u32 next_predicate_ = sizeof(Mask);  // offset 0 is the guard of unguarded ops
    u32 bytes_ = predicate_group_bytes;
};

struct RegisterAssignment {
    std::vector<Slot> slots;           // by ptx::RegisterId
    std::vector<std::size_t> readers;  // how many operands read it
    std::vector<bool> may_be_unset;
    /// One instruction writes it, and comes before each read on every path.
    std::vector<bool> has_one_definition;
    std::vector<Slot> read_before_written;
    RegisterFile file;
};

/// Registers that are never live together share a slot, which keeps a block's warps in the cache.
/// Those of one instruction never do.
RegisterAssignment assign_registers(const ptx::Function& function, const ControlFlow& flow);

}  // namespace flagsweep::emulator
