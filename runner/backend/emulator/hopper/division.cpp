#include <algorithm>
#include <cmath>

#include "backend/emulator/hopper/passes.hpp"
#include "backend/emulator/hopper/rewriter.hpp"
#include "backend/emulator/hopper/values.hpp"

namespace flagsweep::hopper {
namespace {

using ptx::Type;

/// The unit's reciprocal knows no subnormals, as argument or as result, so both operands of a division
/// are first scaled when the divisor is extreme.
struct DivisorScaling {
    static constexpr float tiny = 0x1p-126F;
    static constexpr float tiny_factor = 0x1p24F;
    static constexpr float huge = 0x1p126F;
    static constexpr float huge_factor = 0.25F;

    bool scales_tiny = false;
    bool scales_huge = false;

    explicit DivisorScaling(const ptx::Instruction& division)
        : scales_tiny(!division.has("ftz")), scales_huge(division.has("full") || division.opcode == "rcp") {}

    float factor_for(float divisor) const {
        if (scales_huge && std::fabs(divisor) > huge) return huge_factor;
        return scales_tiny && std::fabs(divisor) < tiny ? tiny_factor : 1.0F;
    }
};

bool is_approximate_division(const ptx::Instruction& instruction) {
    if (instruction.type() != Type::f32) return false;
    if (instruction.opcode == "rcp") {
        return instruction.operands.size() == 2 && instruction.has("approx") && !instruction.has("ftz");
    }
    return instruction.opcode == "div" && instruction.operands.size() == 3 &&
           (instruction.has("approx") || instruction.has("full"));
}

void divide_by_literal(Rewriter& rewriter, std::size_t index, const ptx::Instruction& division,
                       float divisor) {
    const std::string ftz = ftz_suffix(division);
    const float factor = DivisorScaling(division).factor_for(divisor);
    ptx::Operand dividend = division.operands[1];
    if (factor != 1) {
        dividend = rewriter.compute_before(index, "mul.rn" + ftz + ".f32", Type::f32,
                                           {dividend, f32_literal(factor)});
    }
    const auto flush = [](float x) {
        return std::fabs(x) < DivisorScaling::tiny ? std::copysign(0.0F, x) : x;
    };
    const float reciprocal = flush(1 / flush(divisor * factor));
    rewriter.replace(index, "mul" + ftz + ".f32", {dividend, f32_literal(reciprocal)});
}

ptx::Operand select_factor(Rewriter& rewriter, std::size_t index, const DivisorScaling& scaling,
                           const ptx::Operand& divisor) {
    const ptx::Operand magnitude = rewriter.compute_before(index, "abs.f32", Type::f32, {divisor});
    ptx::Operand factor = f32_literal(1);
    const auto choose = [&](std::string_view comparison, float limit, float chosen) {
        const ptx::Operand beyond =
            rewriter.compute_before(index, comparison, Type::pred, {magnitude, f32_literal(limit)});
        factor = rewriter.compute_before(index, "selp.f32", Type::f32, {f32_literal(chosen), factor, beyond});
    };
    if (scaling.scales_tiny) choose("setp.lt.f32", DivisorScaling::tiny, DivisorScaling::tiny_factor);
    if (scaling.scales_huge) choose("setp.gt.f32", DivisorScaling::huge, DivisorScaling::huge_factor);
    return factor;
}

void divide_by_register(Rewriter& rewriter, std::size_t index, const ptx::Instruction& division) {
    const std::string ftz = ftz_suffix(division);
    const DivisorScaling scaling(division);
    ptx::Operand dividend = division.operands[1];
    ptx::Operand divisor = division.operands.back();
    if (scaling.scales_tiny || scaling.scales_huge) {
        const ptx::Operand factor = select_factor(rewriter, index, scaling, divisor);
        const auto scaled = [&](const ptx::Operand& value) {
            return rewriter.compute_before(index, "mul.rn" + ftz + ".f32", Type::f32, {value, factor});
        };
        dividend = division.opcode == "rcp" ? factor : scaled(dividend);
        divisor = scaled(divisor);
    }
    const ptx::Operand reciprocal =
        rewriter.compute_before(index, "rcp.approx.ftz.f32", Type::f32, {divisor});
    rewriter.replace(index, "mul" + ftz + ".f32", {dividend, reciprocal});
}

bool feeds_arithmetic(const ptx::Function& function, const Values& values, std::size_t index) {
    const std::vector<Use> uses = values.trace(index).uses;
    return std::any_of(uses.begin(), uses.end(), [&](const Use& use) {
        const std::string& opcode = function.body[use.instruction].opcode;
        return opcode == "add" || opcode == "sub" || opcode == "mul" || opcode == "div";
    });
}

bool is_unscaled_reciprocal(const ptx::Instruction& instruction) {
    if (!instruction.has("approx")) return false;
    const std::string name = instruction.name();
    return (name == "rcp.approx.ftz.f32" && instruction.operands.size() == 2) ||
           (name == "div.approx.ftz.f32" && instruction.operands.size() == 3);
}

/// The reciprocal of the result of instruction `index`, where that needs no `rcp`.
std::optional<ptx::Operand> invert(Rewriter& rewriter, const Values& values, std::size_t index,
                                   const ptx::Instruction& instruction) {
    if (instruction.operands.size() != 2) return std::nullopt;
    const std::string name = instruction.name();
    ptx::Operand argument = instruction.operands[1];
    if (name == "rcp.approx.ftz.f32") return rewriter.compute_before(index, "mov.f32", Type::f32, {argument});
    if (name != "ex2.approx.ftz.f32" || values.trace(index).uses.size() != 1) return std::nullopt;
    argument.negated = !argument.negated;
    return rewriter.compute_before(index, name, Type::f32, {argument});
}

}  // namespace

void cancel_reciprocals(ptx::Function& function) {
    if (std::none_of(function.body.begin(), function.body.end(), is_unscaled_reciprocal)) return;
    const Values values(function);
    Rewriter rewriter(function);
    for (std::size_t index = 0; index < function.body.size(); ++index) {
        const ptx::Instruction& instruction = function.body[index];
        if (!is_unscaled_reciprocal(instruction)) continue;
        const auto inner = values.producer(index, instruction.operands.size() - 1);
        const auto inverse = inner ? invert(rewriter, values, *inner, function.body[*inner]) : std::nullopt;
        if (!inverse) continue;
        if (instruction.opcode == "rcp") {
            rewriter.replace(index, "mov.f32", {*inverse});
        } else {
            rewriter.replace(index, "mul.ftz.f32", {instruction.operands[1], *inverse});
        }
    }
    rewriter.commit();
}

void expand_divisions(ptx::Function& function) {
    if (std::none_of(function.body.begin(), function.body.end(), is_approximate_division)) return;
    const Values values(function);
    Rewriter rewriter(function);
    for (std::size_t index = 0; index < function.body.size(); ++index) {
        const ptx::Instruction& instruction = function.body[index];
        if (!is_approximate_division(instruction)) continue;
        const auto divisor = instruction.opcode == "div" ? values.literal(index, 2) : std::nullopt;
        if (divisor) {
            divide_by_literal(rewriter, index, instruction, static_cast<float>(*divisor));
        } else if (feeds_arithmetic(function, values, index)) {
            divide_by_register(rewriter, index, instruction);
        }
    }
    rewriter.commit();
}

}  // namespace flagsweep::hopper
