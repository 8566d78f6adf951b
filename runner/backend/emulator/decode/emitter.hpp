#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emulator/decode/registers.hpp"
#include "backend/emulator/decode/symbols.hpp"
#include "backend/emulator/machine/operation.hpp"

namespace flagsweep::emulator {

using ptx::Type;
using Slots = std::vector<Slot>;

/// Turns one function's instructions into ops. An instruction's decoder reads operands into slots,
/// applies operations to them and writes the results. What does not fit throws Refusal.
class Emitter {
public:
    Emitter(const ptx::Function& source, Function& function, KernelSymbols& symbols, bool is_traced);

    const ptx::Function& source_function() const { return source_; }
    Function& function() { return function_; }
    KernelSymbols& symbols() { return symbols_; }
    const ControlFlow& flow() const { return flow_; }
    /// By register: whether some path reads it before it is written.
    const std::vector<bool>& may_be_unset() const { return registers_.may_be_unset; }

    void begin_block(std::size_t block);
    void begin_instruction(const ptx::Instruction& instruction);
    /// Takes back the instruction's ops, and leaves one that fails with this message.
    void refuse_instruction(const std::string& message);
    /// Moves the instruction to the kernel's preamble, if all threads of a launch get the same result from
    /// it.
    void hoist_if_uniform();
    void end_block(std::size_t block);
    void finish();

    const ptx::Instruction& instruction() const { return *instruction_; }
    bool has(std::string_view modifier) const { return instruction_->has(modifier); }
    /// The first and the last type among the modifiers.
    Type result_type() const;
    Type type() const;
    std::size_t operand_count() const { return instruction_->operands.size(); }
    const ptx::Operand& operand(std::size_t index) const;
    bool is_used(const ptx::Operand& destination) const;
    void note(const std::string& remark) { add_note(symbols_.kernel(), remark, instruction_->location); }

    Slot constant(u64 bits, Width width = Width::narrow) { return symbols_.constant(bits, width); }
    /// Lasts until the next instruction.
    Slot scratch(Width width);
    Slot carry_flag();

    Slot read(const ptx::Operand& operand, Type type);
    Slot source(std::size_t index, Type type) { return read(operand(index), type); }
    /// All operands after the first, as the operation's leading sources.
    Slots sources(const Operation& operation);
    Slot address_of(const Symbol& symbol, u64 offset, Width width);

    Slot apply(const Operation& operation, const Slots& sources);
    /// Under the instruction's rounding mode.
    Slot apply_rounded(const Operation& operation, const Slots& sources);
    /// Between narrow and wide.
    Slot resize(Slot value, Width width, bool is_signed = false);

    /// These use up `value`: the op that made it may be redirected.
    void move(Slot target, Slot value);
    void write(const ptx::Operand& destination, Slot value, bool is_signed = false);
    void assign(Slot value, bool is_signed = false) { write(operand(0), value, is_signed); }
    /// For an op with several results: the register itself if it fits, or else scratch to `write` later.
    Slot result_slot(const ptx::Operand& destination, Width width);

    /// The sources of the last instruction, if it was `operation` and made this operand for no other reader.
    /// Its op is taken back, so the caller must do its work too.
    std::optional<Slots> take_back(const Operation& operation, std::size_t index);

    /// For Op::detail. It lives as long as the kernel.
    template <typename Detail>
    const Detail* keep(Detail detail) {
        const auto kept = std::make_shared<const Detail>(std::move(detail));
        symbols_.kernel().details.push_back(kept);
        return kept.get();
    }

    /// Appends the op, under the instruction's guard.
    Op& emit(const Op& op);
    Op& jump_to(const std::string& label);
    void gate();

private:
    Slot register_slot(const ptx::Operand& operand) const;
    Slot negate(Slot value);

    const ptx::Function& source_;
    Function& function_;
    KernelSymbols& symbols_;
    bool is_traced_;  // each instruction then keeps its own ops, beside which its shadows are made
    ControlFlow flow_;
    RegisterAssignment registers_;
    std::vector<std::size_t> block_starts_;
    std::optional<Slot> carry_;
    u32 uncounted_ = 0;

    const ptx::Instruction* instruction_ = nullptr;
    std::size_t first_op_ = 0;
    Op guarded_;
    Slots scratch_;
};

}  // namespace flagsweep::emulator
