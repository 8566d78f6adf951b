#include "backend/emulator/hazards/unset_registers.hpp"

#include "backend/emulator/hazards/watch.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

bool only_copies(const ptx::Instruction& instruction) {
    return instruction.opcode == "mov" || instruction.opcode == "selp";
}

/// A register that was never set still holds the poison. `immediate` has a bit for each bit that counts.
void run_unset_check(Context& context, const Op& op, Mask lanes) {
    const u64 poison = context.launch->poison * 0x0101010101010101;
    for (const unsigned lane : LanesIn(lanes))
        if (context.watch != nullptr &&
            ((read_lane(context, op.sources[0], lane) ^ poison) & op.immediate) == 0)
            context.watch->on_unset_register(context, op, lane);
}

}  // namespace

UnsetRegisters::UnsetRegisters(Emitter& emitter) : out_(emitter), may_be_unset_(emitter.may_be_unset()) {
    for (bool spreads = true; std::exchange(spreads, false);) {
        for (const ptx::Instruction& instruction : out_.source_function().body) {
            if (!only_copies(instruction) ||
                std::ranges::none_of(ptx::registers_read(instruction),
                                     [&](ptx::RegisterId read) { return may_be_unset_[read]; }))
                continue;
            for (const ptx::RegisterId written : ptx::registers_written(instruction)) {
                spreads |= !may_be_unset_[written];
                may_be_unset_[written] = true;
            }
        }
    }
}

void UnsetRegisters::emit_checks() {
    if (only_copies(out_.instruction())) return;
    for (const ptx::RegisterId read : ptx::registers_read(out_.instruction())) {
        const Type type = out_.source_function().registers[read].type;
        if (!may_be_unset_[read] || type == Type::pred) continue;
        out_.emit({.run = run_unset_check,
                   .sources = {out_.read(ptx::Operand::of_register(read), type)},
                   .immediate = static_cast<s64>(~u64{0} >> (64 - 8 * ptx::size_of(type)))});
    }
}

}  // namespace flagsweep::emulator
