#include <algorithm>
#include <functional>

#include "backend/emulator/instructions/table.hpp"

// Arithmetic on the two halves or four bytes of a word, without the forms that select or mask elements.
namespace flagsweep::emulator {
namespace {
namespace video {

constexpr u32 has_bytes = 1;
constexpr u32 signed_result = 2;
constexpr u32 signed_a = 4;
constexpr u32 signed_b = 8;
constexpr u32 saturates = 16;
constexpr u32 accumulates = 32;

s32 sum(s32 a, s32 b) { return a + b; }
s32 difference(s32 a, s32 b) { return a - b; }
s32 average(s32 a, s32 b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }
s32 distance(s32 a, s32 b) { return a < b ? b - a : a - b; }
s32 least(s32 a, s32 b) { return std::min(a, b); }
s32 greatest(s32 a, s32 b) { return std::max(a, b); }

template <typename Relation>
s32 holds(s32 a, s32 b) {
    return Relation()(a, b) ? 1 : 0;
}

template <s32 (*combine)(s32, s32)>
u32 elementwise(u32 a, u32 b, u32 c, u32 form) {
    const u32 bits = (form & has_bytes) != 0 ? 8 : 16;
    const u32 ones = (1U << bits) - 1;
    const auto element = [&](u32 word, u32 signed_flag) {
        return (form & signed_flag) != 0 ? static_cast<s32>(word << (32 - bits)) >> (32 - bits)
                                         : static_cast<s32>(word & ones);
    };
    const s32 lowest = (form & signed_result) != 0 ? -(1 << (bits - 1)) : 0;
    u32 packed = 0;
    for (u32 shift = 0; shift < 32; shift += bits) {
        s32 value = combine(element(a >> shift, signed_a), element(b >> shift, signed_b));
        if ((form & saturates) != 0) value = std::clamp(value, lowest, lowest + static_cast<s32>(ones));
        packed |= (to_word(value) & ones) << shift;
        c += value;
    }
    return (form & accumulates) != 0 ? c : packed;
}

void decode(Emitter& out, const Operation& operation) {
    u32 form = (out.instruction().opcode.ends_with('4') ? has_bytes : 0) | (out.has("sat") ? saturates : 0) |
               (out.has("add") ? accumulates : 0);
    // `vset` names no result type.
    u32 next_type = out.instruction().opcode.starts_with("vset") ? signed_a : signed_result;
    for (const std::string& modifier : out.instruction().modifiers) {
        if (modifier == "s32") form |= next_type;
        if (ptx::parse_type(modifier)) next_type <<= 1;
    }
    Slots sources = out.sources(operation);
    sources.push_back(out.constant(form));
    out.assign(out.apply(operation, sources));
}

#define ARITHMETIC " u32|s32 u32|s32 u32|s32 sat|add?"
#define TEST "vset2|vset4 u32|s32 u32|s32 add?"

constexpr Row rows[] = {
    {"vadd2|vadd4" ARITHMETIC, scalar<elementwise<sum>>, decode},
    {"vsub2|vsub4" ARITHMETIC, scalar<elementwise<difference>>, decode},
    {"vavrg2|vavrg4" ARITHMETIC, scalar<elementwise<average>>, decode},
    {"vabsdiff2|vabsdiff4" ARITHMETIC, scalar<elementwise<distance>>, decode},
    {"vmin2|vmin4" ARITHMETIC, scalar<elementwise<least>>, decode},
    {"vmax2|vmax4" ARITHMETIC, scalar<elementwise<greatest>>, decode},
    {TEST " eq", scalar<elementwise<holds<std::equal_to<>>>>, decode},
    {TEST " ne", scalar<elementwise<holds<std::not_equal_to<>>>>, decode},
    {TEST " lt", scalar<elementwise<holds<std::less<>>>>, decode},
    {TEST " le", scalar<elementwise<holds<std::less_equal<>>>>, decode},
    {TEST " gt", scalar<elementwise<holds<std::greater<>>>>, decode},
    {TEST " ge", scalar<elementwise<holds<std::greater_equal<>>>>, decode},
};

#undef ARITHMETIC
#undef TEST

}  // namespace video
}  // namespace

std::span<const Row> video_rows() { return video::rows; }

}  // namespace flagsweep::emulator
