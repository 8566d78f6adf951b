#include <algorithm>
#include <optional>

#include "backend/emulator/hopper/loops.hpp"
#include "backend/emulator/hopper/passes.hpp"
#include "backend/emulator/hopper/values.hpp"

namespace flagsweep::hopper {
namespace {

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

/// The code that replaces a loop. For an unknown count it runs four iterations at a time while four remain,
/// then two if two do, then the rest singly.
class UnrolledCopies {
public:
    UnrolledCopies(ptx::Function& function, const CountedLoop& loop)
        : function_(function), loop_(loop), name_(function.body[loop.label].label) {
        code_.push_back({.label = name_});
        if (loop.flattened_trips) {
            repeat_body(*loop.flattened_trips);
            return;
        }
        const ptx::Operand& again = *function.body[loop.branch].guard;
        ptx::Operand finished = again;
        finished.negated = true;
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
    void repeat_body(std::size_t times) {
        const auto body = function_.body.begin();
        for (std::size_t copy = 0; copy < times; ++copy)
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
    for (const CountedLoop& loop : counted_loops(function, values.flow())) {
        if (loop.flattened_trips) {
            const auto body = function.body.begin();
            if (std::any_of(body + loop.label, body + loop.branch, is_contractible)) unrolled.push_back(loop);
            continue;
        }
        std::size_t product = loop.label + 1;
        while (loop.holds(product) && !is_carried_product(function, values, loop, product)) ++product;
        if (!loop.holds(product)) continue;
        const double share = loop.share_of_limit;
        const bool is_usual = counts_down_from_unknown(function, loop);
        if (is_usual && share <= 1) unrolled.push_back(loop);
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

}  // namespace flagsweep::hopper
