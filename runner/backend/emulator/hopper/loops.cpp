#include "backend/emulator/hopper/loops.hpp"

#include <algorithm>

#include "ptx/inspect.hpp"

namespace flagsweep::hopper {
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
void measure_size(const ptx::Function& function, CountedLoop& loop) {
    constexpr double limit = 21;
    constexpr double limit_with_loads = 50;
    bool loads = false;
    for (std::size_t index = loop.label + 1; index <= loop.branch; ++index) {
        const ptx::Instruction& instruction = function.body[index];
        const std::string& opcode = instruction.opcode;
        loads = loads || opcode == "ld";
        if (opcode == "mov" || opcode == "neg" || opcode == "abs") continue;
        const bool scales_subnormals = instruction.has("approx") && !instruction.has("ftz");
        loop.size += scales_subnormals ? 5 : opcode == "ld" || opcode == "st" ? 2 : 1;
    }
    loop.share_of_limit = static_cast<double>(loop.size) / (loads ? limit_with_loads : limit);
}

/// The literal that the counter is set to on the only way into the loop.
std::optional<std::int64_t> first_count(const ptx::Function& function, const CountedLoop& loop) {
    const ptx::Operand& counter = function.body[loop.step].operands[0];
    const auto enters = [&](const ptx::Instruction& other) {
        return other.opcode == "brx" || (other.opcode == "bra" && !other.operands.empty() &&
                                         other.operands.back().name == function.body[loop.label].label);
    };
    if (std::count_if(function.body.begin(), function.body.end(), enters) != 1) return std::nullopt;
    for (std::size_t index = loop.branch; index-- > 0;) {
        const ptx::Instruction& earlier = function.body[index];
        if (index == loop.label || index == loop.step) continue;
        if (earlier.is_label()) break;
        const std::vector<ptx::RegisterId> written = ptx::registers_written(earlier);
        if (std::find(written.begin(), written.end(), counter.reg) == written.end()) continue;
        if (loop.holds(index) || earlier.opcode != "mov" || earlier.guard ||
            !earlier.operands.back().is_immediate())
            break;
        return static_cast<std::int64_t>(earlier.operands.back().bits);
    }
    return std::nullopt;
}

std::optional<std::size_t> flattened_trips(const ptx::Function& function, const CountedLoop& loop) {
    constexpr std::size_t largest_body = 75;
    constexpr std::size_t largest_total = 560;
    const ptx::Instruction& test = function.body[loop.test];
    const ptx::Instruction& step = function.body[loop.step];
    if (loop.size > largest_body || test.operands.size() != 3 || test.operands[1] != step.operands[0] ||
        !test.operands[2].is_immediate() || !(test.has("ne") || test.has("lt")) ||
        function.body[loop.branch].guard->negated) {
        return std::nullopt;
    }
    const auto first = first_count(function, loop);
    if (!first) return std::nullopt;
    const auto bound = static_cast<std::int64_t>(test.operands[2].bits);
    const auto stride = static_cast<std::int64_t>(step.operands[2].bits);
    // Within this range every integer type counts alike.
    const auto is_small = [](std::int64_t value) { return value >= 0 && value < 0x8000; };
    if (!is_small(*first) || !is_small(bound) || stride <= -0x8000 || stride >= 0x8000) return std::nullopt;
    std::int64_t count = *first + stride;
    for (std::size_t trips = 1; trips * loop.size <= largest_total && is_small(count);
         ++trips, count += stride) {
        if (test.has("ne") ? count == bound : count >= bound) return trips;
    }
    return std::nullopt;
}

}  // namespace

std::vector<CountedLoop> counted_loops(const ptx::Function& function, const Dataflow& flow) {
    std::vector<CountedLoop> loops;
    for (std::size_t branch = function.body.size(); branch-- > 0;) {
        if (auto loop = counted_loop(function, flow, branch)) {
            measure_size(function, *loop);
            loop->flattened_trips = flattened_trips(function, *loop);
            loops.push_back(*loop);
        }
    }
    return loops;
}

}  // namespace flagsweep::hopper
