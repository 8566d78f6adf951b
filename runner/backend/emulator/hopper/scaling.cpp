#include <algorithm>
#include <array>
#include <set>

#include "backend/emulator/hopper/passes.hpp"
#include "backend/emulator/hopper/rewriter.hpp"
#include "backend/emulator/hopper/values.hpp"

namespace flagsweep::hopper {
namespace {

bool is_nearest_f32_multiply(const ptx::Instruction& instruction) {
    return instruction.opcode == "mul" && instruction.type() == ptx::Type::f32 &&
           instruction.operands.size() == 3 && instruction.operands[0].is_register() && !instruction.guard &&
           !instruction.has("sat") && !rounds_directed(instruction);
}

/// The factor by which `use` scales a product, if the multiplier can apply it.
std::optional<double> built_in_scale(const ptx::Function& function, const Values& values, const Use& use,
                                     const ptx::Instruction& multiply) {
    constexpr std::array<double, 6> scales = {0.125, 0.25, 0.5, 2, 4, 8};
    const ptx::Instruction& reader = function.body[use.instruction];
    if (use.merged || !is_nearest_f32_multiply(reader) || reader.has("ftz") != multiply.has("ftz")) {
        return std::nullopt;
    }
    const double literal = values.literal(use.instruction, 3 - use.operand).value_or(0);
    const double scale = use.negated ? -literal : literal;
    if (std::find(scales.begin(), scales.end(), scale) == scales.end()) return std::nullopt;
    return scale;
}

}  // namespace

void merge_scalings(ptx::Function& function) {
    using ptx::Type;
    const Values values(function);
    Rewriter rewriter(function);
    std::set<std::size_t> merged;
    for (std::size_t index = 0; index < function.body.size(); ++index) {
        const ptx::Instruction& multiply = function.body[index];
        if (!is_nearest_f32_multiply(multiply) || multiply.has("rn") || merged.contains(index) ||
            values.unit_multiplicand(index)) {
            continue;
        }
        const Values::Trace trace = values.trace(index);
        if (trace.uses.size() != 1 || merged.contains(trace.uses[0].instruction)) continue;
        const auto scale = built_in_scale(function, values, trace.uses[0], multiply);
        if (!scale) continue;
        // In f64 both multiplies are exact, which leaves the one rounding.
        const std::string ftz = ftz_suffix(multiply);
        const auto widen = [&](const ptx::Operand& factor) {
            return rewriter.compute_before(index, "cvt" + ftz + ".f64.f32", Type::f64, {factor});
        };
        const ptx::Operand product = rewriter.compute_before(
            index, "mul.rn.f64", Type::f64, {widen(multiply.operands[1]), widen(multiply.operands[2])});
        const ptx::Operand scaled =
            rewriter.compute_before(index, "mul.rn.f64", Type::f64, {product, f64_literal(*scale)});
        const ptx::Operand rounded =
            rewriter.compute_before(index, "cvt.rn" + ftz + ".f32.f64", Type::f32, {scaled});
        // Adding -0 changes nothing but a NaN's bits, to those that f32 arithmetic gives.
        rewriter.replace(trace.uses[0].instruction, "add.rn.f32", {rounded, f32_literal(-0.0F)});
        rewriter.erase(index);
        for (const std::size_t copy : trace.copies) rewriter.erase(copy);
        merged.insert({index, trace.uses[0].instruction});
    }
    rewriter.commit();
}

}  // namespace flagsweep::hopper
