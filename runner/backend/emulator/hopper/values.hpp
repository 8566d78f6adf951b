#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "backend/emulator/hopper/dataflow.hpp"
#include "ptx/module.hpp"

namespace flagsweep::hopper {

/// One operand of one instruction, as the reader of some earlier result.
struct Use {
    std::size_t instruction = 0;
    std::size_t operand = 0;  // 0 if it is read as part of a vector, an address or a guard
    bool negated = false;
    bool merged = false;  // on some paths the operand holds another value
};

/// A float `mul`, `add` or `sub` without a rounding modifier, which leaves ptxas free to fuse it.
bool is_contractible(const ptx::Instruction& instruction);

bool is_fusable_multiply(const ptx::Instruction& instruction);

/// Whether `sum` is an add or subtract that could form one fma with `multiply`.
bool can_absorb(const ptx::Instruction& sum, const ptx::Instruction& multiply);

/// Looks through the copies and changes of sign that cost nothing in machine code.
class Values {
public:
    explicit Values(const ptx::Function& function) : function_(function), flow_(function) {}

    const Dataflow& flow() const { return flow_; }

    /// The instruction that computes an operand, if it is the same one on every path.
    std::optional<std::size_t> producer(std::size_t instruction, std::size_t operand) const;

    /// The value of a float operand that is a literal, or a copy of one.
    std::optional<double> literal(std::size_t instruction, std::size_t operand) const;

    /// Whether the operand is a literal, a kernel parameter or a `__constant__` at a fixed address. These
    /// need no register.
    bool is_in_constant_bank(std::size_t instruction, std::size_t operand) const;

    /// The operand of a multiply by 1 or -1 that is not that literal.
    std::optional<std::size_t> unit_multiplicand(std::size_t instruction) const;

    struct Trace {
        std::vector<Use> uses;
        std::vector<std::size_t> copies;  // the instructions that were looked through
    };

    /// Where the result of a float instruction ends up.
    Trace trace(std::size_t instruction) const;

private:
    /// The instruction and operand that an operand is a plain copy of.
    std::pair<std::size_t, std::size_t> origin(std::size_t instruction, std::size_t operand) const;
    /// Empty unless `use` passes on the result of `multiply`; else whether it flips the sign.
    std::optional<bool> copy_flips_sign(const Use& use, const ptx::Instruction& multiply) const;
    std::vector<Use> direct_uses(std::size_t instruction) const;

    const ptx::Function& function_;
    Dataflow flow_;
};

}  // namespace flagsweep::hopper
