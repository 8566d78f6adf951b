#include <algorithm>
#include <utility>

#include "backend/emulator/hopper/passes.hpp"

namespace flagsweep::hopper {
namespace {

bool is_fp8_product(const ptx::Instruction& instruction) {
    return instruction.opcode == "mma" && (instruction.has("e4m3") || instruction.has("e5m2")) &&
           instruction.operands.size() >= 4 &&
           instruction.operands[0].elements.size() == instruction.operands[3].elements.size();
}

void append_split(ptx::Function& function, ptx::Instruction product) {
    const ptx::Type type = product.has("f16") ? ptx::Type::f16x2 : ptx::Type::f32;
    std::vector<ptx::Instruction> additions;
    std::vector<ptx::Instruction> copies;  // after all the additions, since d and c may overlap in any way
    const auto step = [&](std::string opcode, std::string_view modifier, std::vector<ptx::Operand> operands) {
        return ptx::Instruction{.guard = product.guard,
                                .opcode = std::move(opcode),
                                .modifiers = {std::string(modifier)},
                                .operands = std::move(operands),
                                .location = product.location,
                                .ptx_line = product.ptx_line};
    };
    for (std::size_t index = 0; index < product.operands[0].elements.size(); ++index) {
        ptx::Operand& result = product.operands[0].elements[index];
        ptx::Operand& addend = product.operands[3].elements[index];
        const auto partial = ptx::Operand::of_register(function.add_register(type));
        const auto sum = ptx::Operand::of_register(function.add_register(type));
        additions.push_back(step("add", ptx::to_string(type), {sum, addend, partial}));
        copies.push_back(step("mov", "b32", {result, sum}));
        result = partial;
        addend = {.kind = ptx::Operand::Kind::integer};
    }
    function.body.push_back(std::move(product));
    function.body.insert(function.body.end(), additions.begin(), additions.end());
    function.body.insert(function.body.end(), copies.begin(), copies.end());
}

}  // namespace

void split_fp8_products(ptx::Function& function) {
    if (std::ranges::none_of(function.body, is_fp8_product)) return;
    for (ptx::Instruction& instruction : std::exchange(function.body, {})) {
        if (is_fp8_product(instruction))
            append_split(function, std::move(instruction));
        else
            function.body.push_back(std::move(instruction));
    }
}

}  // namespace flagsweep::hopper
