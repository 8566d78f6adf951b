#include <algorithm>
#include <map>
#include <string_view>

#include "hopper/results.hpp"

namespace flagsweep::hopper {
namespace {

/// `pattern` is for each_alternative. A lone opcode gets `sources` operands of its
/// last type and a result of its first, or of `result_bits`.
struct InstructionForms {
    std::string_view pattern;
    unsigned sources = 0;
    unsigned result_bits = 0;
};

constexpr InstructionForms instruction_forms[] = {
    {"(add|sub|mul).(rn|rz|rm|rp)(|.ftz).f32", 2},
    {"(add|mul)(|.ftz).sat.f32", 2},
    {"fma.(rn|rz|rm|rp)(|.ftz)(|.sat).f32", 3},
    {"div.(rn|rz|rm|rp|approx|full)(|.ftz).f32", 2},
    {"(rcp|sqrt).(rn|rz|rm|rp|approx)(|.ftz).f32", 1},
    {"(rsqrt|ex2|lg2|sin|cos).approx(|.ftz).f32", 1},
    {"tanh.approx.(f32|f16|f16x2|bf16|bf16x2)", 1},
    {"ex2.approx.(f16|f16x2|ftz.bf16|ftz.bf16x2)", 1},
    {"(neg|abs).(f32|ftz.f32|f64|f16|ftz.f16|f16x2|bf16|bf16x2)", 1},
    {"(min|max)(|.NaN)(|.xorsign.abs).(f32|ftz.f32|f16|ftz.f16|f16x2|bf16|bf16x2)", 2},
    {"copysign.(f32|f64)", 2},
    {"set.(eq|ne|lt|ge|ltu|neu|num|nan)(.u32.f32|.ftz.u32.f32|.u32.f64)", 2},
    {"(add|sub|mul|div).(rn|rz|rm|rp).f64", 2},
    {"(min|max).f64", 2},
    {"fma.(rn|rz|rm|rp).f64", 3},
    {"(rcp|sqrt).(rn|rz|rm|rp).f64", 1},
    {"(rcp.approx.ftz|rsqrt.approx.ftz|rsqrt.approx).f64", 1},
    {"(add|sub|mul).rn.(f16|ftz.f16|sat.f16|f16x2|bf16|bf16x2)", 2},
    {"fma.rn.(f16|ftz.f16|sat.f16|relu.f16|f16x2|bf16|relu.bf16|bf16x2)", 3},
    {"cvt.(rni|rzi|rmi|rpi)(|.ftz).(f32|s16|u16|s32|u32|s64|u64).f32", 1},
    {"cvt.(rni|rzi|rmi|rpi).(f64|s16|u16|s32|u32|s64|u64).f64", 1},
    {"cvt.(rni|rzi).(f16|s16|u16|s32|u32|s64).f16", 1},
    {"cvt.(rni|rzi).(bf16|s16|s32|u64).bf16", 1},
    {"cvt.rzi.(s8|u8).(f32|f64|f16)", 1, 16},
    {"cvt.(rn|rz|rm|rp)(.f32|.ftz.f32|.f16|.bf16).f64", 1},
    {"cvt.(rn|rz|rm|rp).(f16|bf16).f32", 1},
    {"cvt.(rn|rz).(relu|satfinite).(f16|bf16).f32", 1},
    {"cvt.rn.(f16x2|bf16x2).f32", 2},
    {"cvt(|.ftz|.sat|.ftz.sat).(f32|f64).f32", 1},
    {"cvt.(f32.f16|f64.f16|f32.bf16|f64.bf16|sat.f64.f64|rn.sat.f32.f64|rn.ftz.f16.f32|rna.tf32.f32)", 1},
    {"cvt.(rna.satfinite|rn|rz|rn.relu).tf32.f32", 1},
    {"cvt.rn.satfinite(|.relu).(e4m3x2|e5m2x2).f32", 2, 16},
    {"cvt.rn.satfinite(|.relu).(e4m3x2|e5m2x2).f16x2", 1, 16},
    {"cvt.(rn|rz|rm|rp).(f16|bf16|f32|f64).(s32|u32|s64|u64)", 1},
    {"cvt.sat.(s16|u16|u32).(s32|s64|u64)", 1},
    {"(div|rem|mul.hi|min).(s16|u16|s32|u32|s64|u64)", 2},
    {"(add.sat|sub.sat|mul24.lo|mul24.hi).s32", 2},
    {"(shr.s32|shr.u32|shl.b32)", 2},
    {"(bfe.s32|bfe.u32|prmt.b32|shf.l.wrap.b32|shf.r.clamp.b32|sad.s32|mad.hi.sat.s32)", 3},
    {"(abs.s32|brev.b32|clz.b32|popc.b32|bfind.s32|bfind.shiftamt.u32)", 1},
    // What ptxas makes of two instructions, where the difference shows only at the ends of the range.
    {"{ .reg .f32 t; mul.f32 t, %1, %2; mul.f32 %0, t, (0f3E000000|0f3F000000|0f40000000|0f41000000); }"},
    {"{ .reg .f32 t; mul.ftz.f32 t, %1, %2; mul.ftz.f32 %0, t, "
     "(0f3E000000|0f3F000000|0f40000000|0f41000000); }"},
    {"{ .reg .f32 t; (mul|div.approx|div.full).f32 t, %1, %2; sub.f32 %0, %3, t; }"},
    {"{ .reg .f32 t; (mul|div.approx|div.full).ftz.f32 t, %1, %2; add.ftz.f32 %0, t, %3; }"},
    {"{ .reg .f32 t; (rcp|rsqrt|sqrt|ex2|lg2).approx.f32 t, %1; add.f32 %0, t, %2; }"},
    {"div.(approx|full)(|.ftz).f32 %0, %1, (0f40400000|0f7F000001|0f00000003);"},
};

/// 0 for a modifier that is no type.
unsigned bits_of_type(const std::string& type) {
    if (type.ends_with("x2") || type.ends_with("32")) return 32;
    if (type.ends_with("64")) return 64;
    return type.ends_with("16") ? 16 : 0;
}

struct Family {
    std::vector<std::string> names;
    std::vector<Snippet> snippets;
};

/// By the type of their sources.
std::map<std::string, Family> instruction_families() {
    std::map<std::string, Family> families;
    for (const InstructionForms& forms : instruction_forms) {
        for (const std::string& name : each_alternative(std::string(forms.pattern))) {
            const std::size_t last_dot = name.rfind('.');
            const std::string type = forms.sources == 0 ? "f32" : name.substr(last_dot + 1);
            const unsigned source_bits = bits_of_type(type);
            unsigned result_bits =
                forms.result_bits != 0 ? forms.result_bits : bits_of_type(name.substr(0, last_dot));
            if (result_bits == 0) result_bits = source_bits;
            Family& family = families[type];
            family.names.push_back(name);
            family.snippets.push_back(forms.sources == 0
                                          ? Snippet{name}
                                          : Snippet::of(name, forms.sources, result_bits, source_bits));
        }
    }
    return families;
}

}  // namespace

std::vector<NamedResult> instruction_results(Backend& backend) {
    std::vector<NamedResult> results;
    for (const auto& [type, family] : instruction_families()) {
        const Words operands = awkward_operands(type);
        const auto rows = static_cast<std::ptrdiff_t>(operands.size() / 3);
        const Words columns = run_snippets(backend, family.snippets, operands, operands.size() / 3);
        auto column = columns.begin();
        for (const std::string& name : family.names) {
            results.push_back({name, Words(column, column + rows)});
            column += rows;
        }
    }
    return results;
}

}  // namespace flagsweep::hopper
