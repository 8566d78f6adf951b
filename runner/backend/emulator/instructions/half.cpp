#include "backend/emulator/hopper/approximate.hpp"
#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/small_float.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace halves {

template <typename Format>
u32 subtract(u32 a, u32 b) {
    return small_add<Format>(a, b ^ Format::sign);
}
template <typename Format>
u32 multiply(u32 a, u32 b) {
    return Format::narrow(double{Format::widen(a)} * Format::widen(b));
}
template <typename Format>
u32 negate(u32 a) {
    return Format::is_nan(a) ? Format::nan : a ^ Format::sign;
}
template <typename Format>
u32 absolute(u32 a) {
    return Format::is_nan(a) ? Format::nan : a & Format::nan;
}

template <typename Format>
u32 small_extremum(u32 a, u32 b, u32 variant) {
    // The sign of a NaN counts for `.xorsign`.
    const auto widen = [](u32 x) {
        return std::copysign(Format::widen(x), (x & Format::sign) != 0 ? -1.0F : 1.0F);
    };
    return Format::narrow(extremum(widen(a), widen(b), variant));
}

/// As in f32, a result is flushed if it is below the smallest normal number when rounded to all its digits.
u32 narrow_flushing(double x) {
    constexpr double rounds_to_normal = 0x1p-14 - 0x1p-26;
    return Half::narrow(std::fabs(x) < rounds_to_normal ? std::copysign(0.0, x) : x);
}
u32 multiply_flushing(u32 a, u32 b) { return narrow_flushing(double{Half::widen(a)} * Half::widen(b)); }
u32 multiply_add_flushing(u32 a, u32 b, u32 c) {
    return narrow_flushing(add_rounding_to_odd(double{Half::widen(a)} * Half::widen(b), Half::widen(c)));
}

template <typename Format>
Slot apply_to_one(Emitter& out, const Operation& operation, Slots sources) {
    // The approximate instructions flush by themselves.
    const bool flushes = out.has("ftz") && !out.has("approx");
    if (flushes)
        for (Slot& source : sources) source = out.apply(scalar<Format::flush>, {source});
    if (const std::string& opcode = out.instruction().opcode; opcode == "min" || opcode == "max")
        sources.push_back(out.constant(extremum_variant(out.instruction())));
    Slot result = out.apply(operation, sources);
    if (flushes) result = out.apply(scalar<Format::flush>, {result});
    if (out.has("sat")) result = out.apply(scalar<Format::saturate>, {result});
    if (out.has("relu")) result = out.apply(scalar<Format::relu>, {result});
    return result;
}

/// The `x2` forms apply the operation to each half of their operands.
template <typename Format>
void decode(Emitter& out, const Operation& operation) {
    Slots sources = out.sources(operation);
    const Slot low = apply_to_one<Format>(out, operation, sources);
    if (ptx::size_of(out.type()) == 2) return out.assign(low);
    for (Slot& source : sources) source = out.apply(simd<high_half>, {source});
    out.assign(out.apply(simd<pack_halves>, {low, apply_to_one<Format>(out, operation, sources)}));
}

constexpr Row rows[] = {
    {"add rn? ftz? sat? f16|f16x2", simd<small_add<Half>>, decode<Half>},
    {"sub rn? ftz? sat? f16|f16x2", simd<subtract<Half>>, decode<Half>},
    {"mul rn? sat? f16|f16x2", simd<multiply<Half>>, decode<Half>},
    {"mul rn? ftz sat? f16|f16x2", scalar<multiply_flushing>, decode<Half>},
    {"fma rn ftz sat|relu? f16|f16x2", scalar<multiply_add_flushing>, decode<Half>},
    {"fma rn sat|relu? f16|f16x2", simd<small_multiply_add<Half>>, decode<Half>},
    {"neg ftz? f16|f16x2", scalar<negate<Half>>, decode<Half>},
    {"abs ftz? f16|f16x2", scalar<absolute<Half>>, decode<Half>},
    {"min|max ftz? NaN? xorsign? abs? f16|f16x2", scalar<small_extremum<Half>>, decode<Half>},
    {"ex2 approx f16|f16x2", scalar<hopper::ex2_approx_f16>, decode<Half>},
    {"tanh approx f16|f16x2", scalar<hopper::tanh_approx_f16>, decode<Half>},

    {"add rn? bf16|bf16x2", simd<small_add<BrainFloat>>, decode<BrainFloat>},
    {"sub rn? bf16|bf16x2", simd<subtract<BrainFloat>>, decode<BrainFloat>},
    {"mul rn? bf16|bf16x2", simd<multiply<BrainFloat>>, decode<BrainFloat>},
    {"fma rn relu? bf16|bf16x2", simd<small_multiply_add<BrainFloat>>, decode<BrainFloat>},
    {"neg bf16|bf16x2", scalar<negate<BrainFloat>>, decode<BrainFloat>},
    {"abs bf16|bf16x2", scalar<absolute<BrainFloat>>, decode<BrainFloat>},
    {"min|max NaN? xorsign? abs? bf16|bf16x2", scalar<small_extremum<BrainFloat>>, decode<BrainFloat>},
    {"ex2 approx ftz bf16|bf16x2", scalar<hopper::ex2_approx_ftz_bf16>, decode<BrainFloat>},
    {"tanh approx bf16|bf16x2", scalar<hopper::tanh_approx_bf16>, decode<BrainFloat>},
};

}  // namespace halves
}  // namespace

std::span<const Row> half_rows() { return halves::rows; }

}  // namespace flagsweep::emulator
