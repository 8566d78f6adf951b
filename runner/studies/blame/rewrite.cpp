#include "studies/blame/rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

bool has_rounding(const ptx::Instruction& instruction) {
    return !instruction.modifiers.empty() && is_one_of(instruction.modifiers.front(), "rn rz rm rp");
}

/// Whether -ftz=true gives the instruction `.ftz`.
bool can_flush(const ptx::Instruction& instruction) {
    if (instruction.has("ftz") || instruction.opcode == "tanh") return false;
    return instruction.type() == ptx::Type::f32 ||
           (instruction.opcode == "cvt" && instruction.has("f32") && instruction.has("f64"));
}

void add_flushing(ptx::Instruction& instruction) {
    const auto before = std::ranges::find_if(instruction.modifiers, [](const std::string& modifier) {
        return is_one_of(modifier, "sat NaN xorsign") || ptx::parse_type(modifier);
    });
    instruction.modifiers.insert(before, "ftz");
}

/// The operation under `flags`, but for splitting an `fma`.
ptx::Instruction under_flags(const Operation& operation, const MathFlags& flags) {
    ptx::Instruction instruction = operation.instruction;
    // `ptxas` fuses only what has no rounding mode, in inline assembly too.
    if (!flags.fmad && is_one_of(instruction.opcode, "add sub mul") && !has_rounding(instruction))
        instruction.modifiers.insert(instruction.modifiers.begin(), "rn");
    if (operation.is_inline_assembly) return instruction;
    std::string& precision = instruction.modifiers.front();
    if (instruction.has("f32") && (precision == "full" || (precision == "rn" && !operation.is_explicit))) {
        if (instruction.opcode == "div" && !flags.prec_div)
            precision = flags.fast_intrinsics ? "approx" : "full";
        if (instruction.opcode == "rcp" && !flags.prec_div) precision = "approx";
        if (instruction.opcode == "sqrt" && !flags.prec_sqrt) precision = "approx";
    }
    if (flags.ftz && can_flush(instruction)) add_flushing(instruction);
    return instruction;
}

bool is_split(const Operation& operation, const MathFlags& flags) {
    return !flags.fmad && operation.instruction.opcode == "fma" && operation.instruction.has("rn") &&
           !operation.is_explicit && !operation.is_inline_assembly;
}

std::string split_fma(const Operation& operation, const ptx::Instruction& fma) {
    const std::vector<std::string>& operands = operation.operands;
    return fmt::format("\t{{ .reg .{0} %product; mul{1} %product, {3}, {4}; add{1} {2}, %product, {5}; }}",
                       fma.modifiers.back(), fma.name().substr(fma.opcode.size()), operands.at(0),
                       operands.at(1), operands.at(2), operands.at(3));
}

}  // namespace

MathFlags starting_flags(const FlagPair& sides) {
    const auto& [first, second] = sides;
    return {.fmad = first.fmad || second.fmad,
            .prec_div = first.prec_div || second.prec_div,
            .prec_sqrt = first.prec_sqrt || second.prec_sqrt,
            .ftz = first.ftz && second.ftz,
            .fast_intrinsics = first.fast_intrinsics && second.fast_intrinsics};
}

std::string mixed_ptx(const Listing& listing, const FlagPair& sides, const Mix& mix) {
    const auto estimate_form = [&](const Operation& operation) {
        const std::string name = under_flags(operation, sides.on(operation.line, mix)).name();
        const std::size_t form = name.find(".approx.");
        return operation.is_inline_assembly || form == std::string::npos || !name.ends_with("f32")
                   ? ""
                   : name.substr(form);
    };
    std::vector<std::string> text = listing.text;
    for (const Operation& operation : listing.operations) {
        const MathFlags flags = sides.on(operation.line, mix);
        const ptx::Instruction instruction = under_flags(operation, flags);
        const Operation* root = operation.root ? &listing.operations[*operation.root] : nullptr;
        const std::string old_name = operation.instruction.name();
        std::string& line = text.at(instruction.ptx_line - 1);
        if (sides.differ_in(&MathFlags::fmad) && is_split(operation, flags))
            line = split_fma(operation, instruction);
        else if (root != nullptr && !estimate_form(operation).empty() &&
                 estimate_form(operation) == estimate_form(*root))
            line = fmt::format("\trsqrt{} {}, {};", estimate_form(operation), operation.operands.at(0),
                               root->operands.at(1));
        else if (const std::size_t at = line.find(old_name); at != std::string::npos)
            line.replace(at, old_name.size(), instruction.name());
    }
    return join(text, "\n") + "\n";
}

Mix rewritable_sites(const Listing& listing, const FlagPair& sides) {
    Mix sites;
    for (const Operation& operation : listing.operations) {
        const auto form = [&](const MathFlags& flags) {
            return std::pair(under_flags(operation, flags).name(), is_split(operation, flags));
        };
        for (const MathFlag& flag : math_flags) {
            if (!sides.differ_in(flag.member)) continue;
            for (const MathFlags& side : {sides.baseline, sides.variant}) {
                MathFlags flipped = side;
                flipped.*flag.member = !(side.*flag.member);
                if (form(side) != form(flipped)) sites.insert(site_of(operation.line, flag.member));
            }
        }
    }
    return sites;
}

}  // namespace flagsweep
