#pragma once

#include "backend/emulator/decode/emitter.hpp"

namespace flagsweep::emulator {

/// Finds the instructions of a function that use a register before it is set. Copying one is no use.
class UnsetRegisters {
public:
    explicit UnsetRegisters(Emitter& emitter);

    /// Ahead of the instruction that the emitter has begun.
    void emit_checks();

private:
    Emitter& out_;
    std::vector<bool> may_be_unset_;
};

}  // namespace flagsweep::emulator
