#include "backend/emulator/silicon/loops.hpp"

#include <optional>

#include "ptx/inspect.hpp"

namespace flagsweep::silicon {
namespace {

std::optional<std::size_t> own_label(const ptx::Function& function, const Dataflow& flow,
                                     std::size_t branch) {
    for (std::size_t index = branch; index-- > 0 && flow.in_one_block(index, branch);) {
        const ptx::Instruction& instruction = function.body[index];
        if (!instruction.is_label()) continue;
        if (instruction.label == function.body[branch].operands.back().name) return index;
        break;
    }
    return std::nullopt;
}

std::optional<CountedLoop> counted_loop(const ptx::Function& function, const Dataflow& flow,
                                        std::size_t branch) {
    const ptx::Instruction& jump = function.body[branch];
    if (jump.opcode != "bra" || !jump.guard || jump.operands.empty()) return std::nullopt;
    const auto label = own_label(function, flow, branch);
    const auto test = flow.definition(branch, jump.guard->reg);
    if (!label || !test || function.body[*label].no_unroll) return std::nullopt;
    const ptx::Instruction& comparison = function.body[*test];
    if (comparison.opcode != "setp" || ptx::is_float(comparison.type().value_or(ptx::Type::f32)))
        return std::nullopt;
    for (const ptx::RegisterId counter : ptx::registers_read(comparison)) {
        const auto step = flow.definition(*test, counter);
        if (!step || *step < *label || *step > branch) continue;
        const ptx::Instruction& add = function.body[*step];
        if (add.opcode == "add" && add.operands.size() == 3 && add.operands[1] == add.operands[0] &&
            add.operands[2].is_immediate()) {
            return CountedLoop{*label, branch, *test, *step};
        }
    }
    return std::nullopt;
}

/// The weights and limits are estimates from disassembled loops of growing size.
double share_of_size_limit(const ptx::Function& function, const CountedLoop& loop) {
    constexpr double limit = 21;
    constexpr double limit_with_loads = 50;
    double size = 0;
    bool loads = false;
    for (std::size_t index = loop.label + 1; index <= loop.branch; ++index) {
        const ptx::Instruction& instruction = function.body[index];
        const std::string& opcode = instruction.opcode;
        loads = loads || opcode == "ld";
        if (opcode == "mov" || opcode == "neg" || opcode == "abs") continue;
        const bool scales_subnormals = instruction.has("approx") && !instruction.has("ftz");
        size += scales_subnormals ? 5 : opcode == "ld" || opcode == "st" ? 2 : 1;
    }
    return size / (loads ? limit_with_loads : limit);
}

}  // namespace

std::vector<CountedLoop> counted_loops(const ptx::Function& function, const Dataflow& flow) {
    std::vector<CountedLoop> loops;
    for (std::size_t branch = function.body.size(); branch-- > 0;) {
        if (auto loop = counted_loop(function, flow, branch)) {
            loop->share_of_limit = share_of_size_limit(function, *loop);
            loops.push_back(*loop);
        }
    }
    return loops;
}

}  // namespace flagsweep::silicon
