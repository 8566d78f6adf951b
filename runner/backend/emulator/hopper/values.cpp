#include "backend/emulator/hopper/values.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "backend/emulator/hopper/rewriter.hpp"
#include "model/small_floats.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::hopper {
namespace {

bool is_plain_move(const ptx::Instruction& instruction) {
    return instruction.opcode == "mov" && !instruction.guard && instruction.operands.size() == 2 &&
           instruction.operands[0].is_register() &&
           (instruction.operands[1].is_register() || instruction.operands[1].is_immediate());
}

std::optional<double> float_of_bits(std::uint64_t bits, ptx::Type type) {
    const auto half = static_cast<std::uint16_t>(bits);
    const bool halves_agree = half == bits >> 16;
    if (type == ptx::Type::f64) return std::bit_cast<double>(bits);
    if (type == ptx::Type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (type == ptx::Type::f16 || (type == ptx::Type::f16x2 && halves_agree)) return f16_to_float(half);
    if (type == ptx::Type::bf16 || (type == ptx::Type::bf16x2 && halves_agree)) return bf16_to_float(half);
    return std::nullopt;
}

bool is_f32_square(const ptx::Instruction& instruction) {
    return instruction.opcode == "mul" && instruction.type() == ptx::Type::f32 &&
           instruction.operands.size() == 3 && instruction.operands[1] == instruction.operands[2];
}

}  // namespace

bool is_contractible(const ptx::Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    if (opcode != "mul" && opcode != "add" && opcode != "sub") return false;
    return ptx::is_float(instruction.type().value_or(ptx::Type::b32)) && instruction.operands.size() == 3 &&
           instruction.operands[0].is_register() && !instruction.has("rn") && !rounds_directed(instruction);
}

bool is_fusable_multiply(const ptx::Instruction& instruction) {
    return instruction.opcode == "mul" && is_contractible(instruction) && !instruction.has("sat") &&
           !instruction.guard;
}

bool can_absorb(const ptx::Instruction& sum, const ptx::Instruction& multiply) {
    return sum.opcode != "mul" && is_contractible(sum) && sum.type() == multiply.type() &&
           sum.has("ftz") == multiply.has("ftz");
}

std::pair<std::size_t, std::size_t> Values::origin(std::size_t instruction, std::size_t operand) const {
    // The bound ends a ring of copies that nothing initialises.
    for (std::size_t step = 0; step < function_.body.size(); ++step) {
        const ptx::Operand& source = function_.body[instruction].operands[operand];
        const auto writer = source.is_register() ? flow_.definition(instruction, source.reg) : std::nullopt;
        if (!writer || !is_plain_move(function_.body[*writer])) break;
        instruction = *writer;
        operand = 1;
    }
    return {instruction, operand};
}

std::optional<std::size_t> Values::producer(std::size_t instruction, std::size_t operand) const {
    const auto [holder, position] = origin(instruction, operand);
    const ptx::Operand& source = function_.body[holder].operands[position];
    return source.is_register() ? flow_.definition(holder, source.reg) : std::nullopt;
}

std::optional<double> Values::literal(std::size_t instruction, std::size_t operand) const {
    const auto [holder, position] = origin(instruction, operand);
    const ptx::Operand& source = function_.body[holder].operands[position];
    const auto type = function_.body[instruction].type();
    if (!source.is_immediate() || !type) return std::nullopt;
    const auto value = float_of_bits(ptx::literal_bits(source, *type), *type);
    return value && source.negated ? -*value : value;
}

bool Values::is_in_constant_bank(std::size_t instruction, std::size_t operand) const {
    if (literal(instruction, operand)) return true;
    const auto writer = producer(instruction, operand);
    if (!writer) return false;
    const ptx::Instruction& load = function_.body[*writer];
    if (load.opcode != "ld" || load.operands.size() < 2 || load.operands[1].elements.empty()) return false;
    const ptx::Operand& base = load.operands[1].elements.front();
    if (base.kind != ptx::Operand::Kind::symbol) return false;
    if (load.has("const")) return true;
    for (const ptx::Variable& parameter : function_.parameters) {
        if (parameter.name == base.name) return function_.is_entry;
    }
    return false;
}

std::optional<std::size_t> Values::unit_multiplicand(std::size_t instruction) const {
    const ptx::Instruction& multiply = function_.body[instruction];
    if (multiply.opcode != "mul" || multiply.operands.size() != 3 || multiply.has("sat")) return std::nullopt;
    for (const std::size_t operand : {2, 1}) {
        if (std::fabs(literal(instruction, operand).value_or(0)) == 1) return 3 - operand;
    }
    return std::nullopt;
}

std::optional<bool> Values::copy_flips_sign(const Use& use, const ptx::Instruction& multiply) const {
    const ptx::Instruction& reader = function_.body[use.instruction];
    if (use.merged || use.operand == 0 || reader.guard) return std::nullopt;
    if (is_plain_move(reader)) return false;
    if (reader.type() != multiply.type() || (reader.has("ftz") && !multiply.has("ftz"))) return std::nullopt;
    if (reader.opcode == "neg") return true;
    if (reader.opcode == "abs" && is_f32_square(multiply)) return use.negated;
    if (unit_multiplicand(use.instruction) == use.operand) {
        return literal(use.instruction, 3 - use.operand) < 0;
    }
    return std::nullopt;
}

std::vector<Use> Values::direct_uses(std::size_t instruction) const {
    const ptx::RegisterId reg = function_.body[instruction].operands.front().reg;
    const std::vector<std::size_t>& readers = flow_.readers(instruction);
    std::vector<Use> uses;
    for (const std::size_t reader : std::set(readers.begin(), readers.end())) {
        const std::vector<ptx::Operand>& operands = function_.body[reader].operands;
        const bool merged = flow_.definition(reader, reg) != instruction;
        const std::size_t known = uses.size();
        for (std::size_t operand = 1; operand < operands.size(); ++operand) {
            if (operands[operand].is_register() && operands[operand].reg == reg) {
                uses.push_back({reader, operand, operands[operand].negated, merged});
            }
        }
        if (uses.size() == known) uses.push_back({.instruction = reader, .merged = merged});
    }
    return uses;
}

Values::Trace Values::trace(std::size_t instruction) const {
    Trace trace;
    std::vector<std::pair<std::size_t, bool>> pending = {{instruction, false}};
    while (!pending.empty()) {
        const auto [writer, negated] = pending.back();
        pending.pop_back();
        for (Use use : direct_uses(writer)) {
            use.negated = use.negated != negated;
            const auto flips = copy_flips_sign(use, function_.body[instruction]);
            if (flips && use.instruction != instruction) {
                trace.copies.push_back(use.instruction);
                pending.emplace_back(use.instruction, use.negated != *flips);
            } else {
                trace.uses.push_back(use);
            }
        }
    }
    return trace;
}

}  // namespace flagsweep::hopper
