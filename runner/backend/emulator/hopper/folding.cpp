#include <bit>
#include <cmath>
#include <optional>
#include <span>

#include "backend/emulator/hopper/dataflow.hpp"
#include "backend/emulator/hopper/passes.hpp"
#include "backend/emulator/hopper/rewriter.hpp"
#include "model/small_floats.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::hopper {
namespace {

using Bits = std::uint64_t;

float flushed_if(bool ftz, float x) { return ftz && std::fabs(x) < 0x1p-126F ? std::copysign(0.0F, x) : x; }

std::optional<double> true_value(const std::string& opcode, double x) {
    if (opcode == "rcp") return 1 / x;
    if (opcode == "rsqrt") return 1 / std::sqrt(x);
    if (opcode == "sqrt") return std::sqrt(x);
    if (opcode == "ex2") return std::exp2(x);
    if (opcode == "lg2") return std::log2(x);
    if (opcode == "sin") return std::sin(double{flushed_if(true, static_cast<float>(x))});
    if (opcode == "cos") return std::cos(x);
    return std::nullopt;
}

std::optional<float> fold_approximate(const ptx::Instruction& instruction, std::span<const float> x) {
    if (instruction.opcode == "div" && x.size() == 2) {
        // Divisors that would be scaled first are left to the expansion.
        if (!(std::fabs(x[1]) >= 0x1p-126F && std::fabs(x[1]) <= 0x1p126F)) return std::nullopt;
        return x[0] * (1 / x[1]);
    }
    const auto value = x.size() == 1 ? true_value(instruction.opcode, x[0]) : std::nullopt;
    return value ? std::optional(static_cast<float>(*value)) : std::nullopt;
}

/// ptxas leaves an fma of constants to the device.
template <class Float>
std::optional<Float> fold_arithmetic(const std::string& opcode, std::span<const Float> x) {
    if (x.size() == 1 && opcode == "neg") return -x[0];
    if (x.size() == 1 && opcode == "abs") return std::fabs(x[0]);
    if (x.size() == 2 && opcode == "add") return x[0] + x[1];
    if (x.size() == 2 && opcode == "sub") return x[0] - x[1];
    if (x.size() == 2 && opcode == "mul") return x[0] * x[1];
    if (x.size() == 2 && opcode == "min" && x[0] != x[1]) return std::fmin(x[0], x[1]);
    if (x.size() == 2 && opcode == "max" && x[0] != x[1]) return std::fmax(x[0], x[1]);
    return std::nullopt;
}

std::optional<Bits> fold_f32(const ptx::Instruction& instruction, std::span<const Bits> sources) {
    const bool ftz = instruction.has("ftz");
    std::vector<float> x;
    for (const Bits bits : sources) {
        x.push_back(flushed_if(ftz, std::bit_cast<float>(static_cast<std::uint32_t>(bits))));
    }
    const auto result = instruction.has("approx") || instruction.has("full")
                            ? fold_approximate(instruction, x)
                            : fold_arithmetic<float>(instruction.opcode, x);
    if (!result || std::isnan(*result)) return std::nullopt;
    return std::bit_cast<std::uint32_t>(flushed_if(ftz, *result));
}

std::optional<Bits> fold_f64(const ptx::Instruction& instruction, std::span<const Bits> sources) {
    std::vector<double> x;
    for (const Bits bits : sources) x.push_back(std::bit_cast<double>(bits));
    const auto result = fold_arithmetic<double>(instruction.opcode, x);
    if (!result || std::isnan(*result)) return std::nullopt;
    return std::bit_cast<Bits>(*result);
}

std::optional<Bits> fold_conversion(const ptx::Instruction& instruction, Bits source) {
    const auto word = static_cast<std::uint32_t>(source);
    const bool ftz = instruction.has("ftz");
    double x = NAN;
    if (instruction.type() == ptx::Type::f64) x = std::bit_cast<double>(source);
    if (instruction.type() == ptx::Type::f32) x = flushed_if(ftz, std::bit_cast<float>(word));
    if (instruction.type() == ptx::Type::s32) x = static_cast<std::int32_t>(word);
    if (instruction.type() == ptx::Type::u32) x = word;
    if (std::isnan(x) || instruction.modifiers.size() < 2) return std::nullopt;
    const std::string& target = instruction.modifiers[instruction.modifiers.size() - 2];
    if (target == "f64") return std::bit_cast<Bits>(x);
    if (target == "f32") return std::bit_cast<std::uint32_t>(flushed_if(ftz, static_cast<float>(x)));
    if (!ptx::is_float(instruction.type().value_or(ptx::Type::b32))) return std::nullopt;
    if (target == "f16") return round_to_f16(x);
    if (target == "bf16") return round_to_bf16(x);
    return std::nullopt;
}

/// Empty for what is not folded here; it is then computed at run time, which is the same unless an
/// approximate instruction follows.
std::optional<Bits> fold_instruction(const ptx::Instruction& instruction, std::span<const Bits> sources) {
    for (const std::string& modifier : instruction.modifiers) {
        const bool understood = modifier == "rn" || modifier == "ftz" || modifier == "approx" ||
                                modifier == "full" || ptx::parse_type(modifier);
        if (!understood) return std::nullopt;
    }
    if (instruction.opcode == "mov" && sources.size() == 1) return sources[0];
    if (instruction.opcode == "cvt" && sources.size() == 1) return fold_conversion(instruction, sources[0]);
    if (instruction.type() == ptx::Type::f32) return fold_f32(instruction, sources);
    if (instruction.type() == ptx::Type::f64) return fold_f64(instruction, sources);
    return std::nullopt;
}

class Folder {
public:
    explicit Folder(const ptx::Function& function)
        : function_(function), flow_(function), results_(function.body.size()) {}

    std::optional<Bits> fold(std::size_t index) {
        const ptx::Instruction& instruction = function_.body[index];
        const auto type = instruction.type();
        if (!type || !ptx::has_destination(instruction) || !instruction.operands[0].is_register()) {
            return std::nullopt;
        }
        std::vector<Bits> sources;
        for (std::size_t operand = 1; operand < instruction.operands.size(); ++operand) {
            const auto bits = source_bits(index, instruction.operands[operand], *type);
            if (!bits) return std::nullopt;
            sources.push_back(*bits);
        }
        return results_[index] = fold_instruction(instruction, sources);
    }

private:
    std::optional<Bits> source_bits(std::size_t reader, const ptx::Operand& source, ptx::Type type) const {
        if (source.negated) return std::nullopt;
        if (source.is_immediate()) return ptx::literal_bits(source, type);
        const auto writer = source.is_register() ? flow_.definition(reader, source.reg) : std::nullopt;
        return writer ? results_[*writer] : std::nullopt;
    }

    const ptx::Function& function_;
    Dataflow flow_;
    std::vector<std::optional<Bits>> results_;
};

}  // namespace

void fold_constants(ptx::Function& function) {
    Folder folder(function);
    Rewriter rewriter(function);
    for (std::size_t index = 0; index < function.body.size(); ++index) {
        const auto bits = folder.fold(index);
        const ptx::Instruction& instruction = function.body[index];
        if (!bits || instruction.opcode == "mov") continue;
        const unsigned width = 8 * ptx::size_of(function.registers[instruction.operands[0].reg].type);
        rewriter.replace(index, "mov.b" + std::to_string(width),
                         {{.kind = ptx::Operand::Kind::integer, .bits = *bits}});
    }
    rewriter.commit();
}

}  // namespace flagsweep::hopper
