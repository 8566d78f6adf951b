#include "backend/emulator/hopper/rewriter.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace flagsweep::hopper {

ptx::Instruction Rewriter::make(std::size_t index, std::string_view name, const ptx::Operand& destination,
                                std::vector<ptx::Operand> sources) const {
    const ptx::Instruction& original = function_.body[index];
    ptx::Instruction made = {.operands = std::move(sources)};
    made.location = original.location;
    made.ptx_line = original.ptx_line;
    made.operands.insert(made.operands.begin(), destination);
    std::size_t dot = name.find('.');
    made.opcode = name.substr(0, dot);
    while (dot != std::string_view::npos) {
        name.remove_prefix(dot + 1);
        dot = name.find('.');
        made.modifiers.emplace_back(name.substr(0, dot));
    }
    return made;
}

ptx::Operand Rewriter::compute_before(std::size_t index, std::string_view name, ptx::Type result,
                                      std::vector<ptx::Operand> sources) {
    ptx::Operand destination = ptx::Operand::of_register(function_.add_register(result));
    edits_[index].before.push_back(make(index, name, destination, std::move(sources)));
    return destination;
}

void Rewriter::replace(std::size_t index, std::string_view name, std::vector<ptx::Operand> sources) {
    const ptx::Instruction& original = function_.body[index];
    Edit& edit = edits_[index];
    edit.replacement = {make(index, name, original.operands.front(), std::move(sources))};
    edit.replacement.front().guard = original.guard;
    edit.keeps_original = false;
}

void Rewriter::erase(std::size_t index) { edits_[index].keeps_original = false; }

void Rewriter::commit() {
    if (edits_.empty()) return;
    std::vector<ptx::Instruction> body;
    body.reserve(function_.body.size());
    for (std::size_t index = 0; index < function_.body.size(); ++index) {
        const auto found = edits_.find(index);
        if (found != edits_.end()) {
            Edit& edit = found->second;
            std::move(edit.before.begin(), edit.before.end(), std::back_inserter(body));
            std::move(edit.replacement.begin(), edit.replacement.end(), std::back_inserter(body));
            if (!edit.keeps_original) continue;
        }
        body.push_back(std::move(function_.body[index]));
    }
    function_.body = std::move(body);
    edits_.clear();
}

ptx::Operand f32_literal(float value) {
    return ptx::Operand::of_f32_bits(std::bit_cast<std::uint32_t>(value));
}

ptx::Operand f64_literal(double value) {
    return {.kind = ptx::Operand::Kind::f64, .bits = std::bit_cast<std::uint64_t>(value)};
}

std::string ftz_suffix(const ptx::Instruction& instruction) { return instruction.has("ftz") ? ".ftz" : ""; }

bool rounds_directed(const ptx::Instruction& instruction) {
    return instruction.has("rz") || instruction.has("rm") || instruction.has("rp");
}

}  // namespace flagsweep::hopper
