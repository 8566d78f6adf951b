#include <algorithm>
#include <optional>

#include "backend/emulator/silicon/passes.hpp"
#include "backend/emulator/silicon/values.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::silicon {
namespace {

/// One basic block that branches to itself while a counter, which it steps by a literal, passes a test.
struct CountedLoop {
    std::size_t label = 0;
    std::size_t branch = 0;
    std::size_t test = 0;
    std::size_t step = 0;

    bool holds(std::size_t index) const { return index > label && index < branch; }
};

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

/// Whether within the loop only adds read this product, one of them in the next iteration.
bool is_carried_product(const ptx::Function& function, const Values& values, const CountedLoop& loop,
                        std::size_t index) {
    const ptx::Instruction& multiply = function.body[index];
    if (!is_fusable_multiply(multiply)) return false;
    bool is_carried = false;
    const auto absorbs = [&](const Use& use) {
        return !loop.holds(use.instruction) || can_absorb(function.body[use.instruction], multiply);
    };
    for (const Use& use : values.trace(index).uses) {
        if (!loop.holds(use.instruction)) continue;
        const std::string& opcode = function.body[use.instruction].opcode;
        const bool passes_on = use.merged && use.operand != 0 && (opcode == "mov" || opcode == "neg");
        const std::vector<Use> ends = passes_on ? values.trace(use.instruction).uses : std::vector{use};
        if (!std::all_of(ends.begin(), ends.end(), absorbs)) return false;
        is_carried = is_carried || use.merged;
    }
    return is_carried;
}

/// The body's size as a share of the largest that ptxas unrolls for an unknown trip count. The weights and
/// limits are estimates from disassembled loops of growing size.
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

/// NVRTC's usual form for a trip count that is known only at run time: a count that runs down to zero.
bool counts_down_from_unknown(const ptx::Function& function, const CountedLoop& loop) {
    const ptx::Instruction& test = function.body[loop.test];
    const ptx::Instruction& step = function.body[loop.step];
    const ptx::Operand& counter = step.operands[0];
    const bool starts_at_literal =
        std::any_of(function.body.begin(), function.body.end(), [&](const auto& other) {
            return other.opcode == "mov" && other.operands.size() == 2 && other.operands[0] == counter &&
                   other.operands[1].is_immediate();
        });
    return !starts_at_literal && !function.body[loop.branch].guard->negated && test.has("ne") &&
           test.operands.size() == 3 && test.operands[1] == counter && test.operands[2].is_immediate() &&
           test.operands[2].bits == 0 && static_cast<std::int64_t>(step.operands[2].bits) < 0;
}

/// Writes what runs ahead of the loop: four iterations at a time while four remain, then two if two do.
class UnrolledCopies {
public:
    UnrolledCopies(ptx::Function& function, const CountedLoop& loop)
        : function_(function), loop_(loop), name_(function.body[loop.label].label) {
        const ptx::Operand& again = *function.body[loop.branch].guard;
        ptx::Operand finished = again;
        finished.negated = true;
        code_.push_back({.label = name_});
        skip_unless_remaining(4, name_ + "#twice");
        repeat_body(4);
        jump(again, name_);
        jump(std::nullopt, name_ + "#end");
        code_.push_back({.label = name_ + "#twice"});
        skip_unless_remaining(2, name_ + "#once");
        repeat_body(2);
        jump(finished, name_ + "#end");
        code_.push_back({.label = name_ + "#once"});
        repeat_body(1);
        jump(again, name_ + "#once");
        code_.push_back({.label = name_ + "#end"});
    }

    const std::vector<ptx::Instruction>& code() const { return code_; }

private:
    void repeat_body(int times) {
        const auto body = function_.body.begin();
        for (int copy = 0; copy < times; ++copy)
            code_.insert(code_.end(), body + loop_.label + 1, body + loop_.branch);
    }

    void jump(const std::optional<ptx::Operand>& guard, const std::string& label) {
        code_.push_back(function_.body[loop_.branch]);
        code_.back().guard = guard;
        code_.back().operands.back().name = label;
    }

    void skip_unless_remaining(std::uint64_t iterations, const std::string& label) {
        ptx::Instruction too_few = function_.body[loop_.test];
        too_few.modifiers = {"le",
                             "s" + std::to_string(8 * ptx::size_of(too_few.type().value_or(ptx::Type::s32)))};
        too_few.operands[0] = ptx::Operand::of_register(function_.add_register(ptx::Type::pred));
        too_few.operands[2].bits = (iterations - 1) * -function_.body[loop_.step].operands[2].bits;
        code_.push_back(too_few);
        jump(too_few.operands[0], label);
    }

    ptx::Function& function_;
    CountedLoop loop_;
    std::string name_;
    std::vector<ptx::Instruction> code_;
};

}  // namespace

std::vector<Uncertainty> unroll_loops(ptx::Function& function) {
    // Outside these shares of the limit the estimate of a body's size cannot be on the wrong side.
    constexpr double surely_unrolled = 0.75;
    constexpr double surely_rolled = 1.5;
    constexpr double surely_rolled_with_known_count = 5;
    const Values values(function);
    std::vector<Uncertainty> uncertainties;
    std::vector<CountedLoop> unrolled;
    for (std::size_t branch = function.body.size(); branch-- > 0;) {
        const auto loop = counted_loop(function, values.flow(), branch);
        if (!loop) continue;
        std::size_t product = loop->label + 1;
        while (product < branch && !is_carried_product(function, values, *loop, product)) ++product;
        if (product == branch) continue;
        const double share = share_of_size_limit(function, *loop);
        const bool is_usual = counts_down_from_unknown(function, *loop);
        if (is_usual && share <= 1) unrolled.push_back(*loop);
        if (is_usual ? share > surely_unrolled && share < surely_rolled
                     : share < surely_rolled_with_known_count) {
            uncertainties.push_back(
                {function.body[product].location,
                 "ptxas may unroll a loop and fuse a multiply with the next iteration's add"});
        }
    }
    for (const CountedLoop& loop : unrolled) {
        const UnrolledCopies copies(function, loop);
        const auto at =
            function.body.erase(function.body.begin() + loop.label, function.body.begin() + loop.branch + 1);
        function.body.insert(at, copies.code().begin(), copies.code().end());
    }
    return uncertainties;
}

}  // namespace flagsweep::silicon
