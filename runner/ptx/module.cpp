#include "ptx/module.hpp"

#include <algorithm>
#include <bit>

namespace flagsweep::ptx {

std::uint64_t literal_bits(const Operand& literal, Type type) {
    if (literal.kind == Operand::Kind::f64 && size_of(type) == 4)
        return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(literal.bits)));
    if (literal.kind == Operand::Kind::f32 && type == Type::f64)
        return std::bit_cast<std::uint64_t>(
            double{std::bit_cast<float>(static_cast<std::uint32_t>(literal.bits))});
    return literal.bits;
}

bool Instruction::has(std::string_view modifier) const {
    return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

std::optional<Type> Instruction::type() const {
    for (std::size_t index = modifiers.size(); index-- > 0;)
        if (const auto parsed = parse_type(modifiers[index])) return parsed;
    return std::nullopt;
}

std::string Instruction::name() const {
    std::string text = opcode;
    for (const std::string& modifier : modifiers) text.append(".").append(modifier);
    return text;
}

RegisterId Function::add_register(Type type) {
    const auto id = static_cast<RegisterId>(registers.size());
    registers.push_back({"%added" + std::to_string(id), type});
    return id;
}

const Function* Module::find_function(std::string_view name) const {
    for (const Function& function : functions)
        if (function.name == name) return &function;
    return nullptr;
}

}  // namespace flagsweep::ptx
