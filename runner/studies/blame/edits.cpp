#include "studies/blame/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cases/toml/plan/variants.hpp"
#include "toolchain/options.hpp"

namespace flagsweep {
namespace {

/// How to get the baseline's behaviour on one line, while the flag keeps the variant's value.
std::string_view edit_at(const Site& site, const MathFlags& baseline) {
    if (site.is(&MathFlags::fmad))
        return baseline.fmad
                   ? "write fmaf(a, b, c) for a * b + c (fma for double)"
                   : "write __fmul_rn and __fadd_rn for * and + (__dmul_rn and __dadd_rn for double)";
    if (site.is(&MathFlags::prec_div))
        return baseline.prec_div ? "write __fdiv_rn(a, b) for a / b" : "write __fdividef(a, b) for a / b";
    if (site.is(&MathFlags::prec_sqrt))
        return baseline.prec_sqrt ? "write __fsqrt_rn for sqrtf"
                                  : "write sqrt.approx.f32 in inline PTX for sqrtf";
    if (site.is(&MathFlags::ftz))
        return baseline.ftz
                   ? "write its operations in inline PTX with .ftz, or compile with -ftz=true"
                   : "write its operations in inline PTX, which -ftz=true leaves alone, or compile with "
                     "-ftz=false";
    return baseline.fast_intrinsics ? "write the intrinsics (__sinf, __expf, __fdividef...)"
                                    : "keep it as it is, and compile without -use_fast_math";
}

std::string_view numba_edit_at(const Site& site, const MathFlags& baseline) {
    if (site.is(&MathFlags::fmad))
        return baseline.fmad ? "write cuda.fma(a, b, c) for a * b + c"
                             : "write libdevice.fmul_rn(a, b) for a * b (dmul_rn for float64)";
    if (site.is(&MathFlags::prec_div))
        return baseline.prec_div ? "write libdevice.fdiv_rn(a, b) for a / b"
                                 : "write libdevice.fast_fdividef(a, b) for a / b";
    if (site.is(&MathFlags::prec_sqrt))
        return baseline.prec_sqrt ? "write libdevice.fsqrt_rn for math.sqrt" : "compile with fastmath=True";
    if (site.is(&MathFlags::ftz))
        return baseline.ftz ? "compile with fastmath=True" : "compute it in float64, or drop fastmath=True";
    return baseline.fast_intrinsics ? "write libdevice.fast_sinf, fast_expf and their like"
                                    : "keep it as it is, and drop fastmath=True";
}

std::string_view edit_in(Framework framework, const Site& site, const MathFlags& baseline) {
    if (framework == Framework::numba) return numba_edit_at(site, baseline);
    if (framework != Framework::triton) return edit_at(site, baseline);
    return baseline.fmad ? "write tl.fma(a, b, c) for a * b + c" : "write libdevice.mul_rn(a, b) for a * b";
}

/// "kernel.cu:4, 9 and helper.cuh:2"
std::string list_lines(const std::set<SourceLine>& lines) {
    std::string text;
    const SourceLine* previous = nullptr;
    for (const SourceLine& line : lines) {
        const bool same_file = previous != nullptr && previous->file == line.file;
        if (!same_file) text += (previous != nullptr ? " and " : "") + short_name(line);
        if (same_file && previous->number != line.number) text += fmt::format(", {}", line.number);
        previous = &line;
    }
    return text;
}

std::string compile_step(Framework framework, const Variant& variant, const MathFlags& flags) {
    // Numba's flags come all together or not at all.
    if (framework == Framework::numba && variant.flags == fast_math_flags && flags != fast_math_flags)
        return "use " + setting_in(framework, {}) + ", which leaves all else precise";
    if (const std::string setting = setting_in(framework, with_flags(variant, flags)); !setting.empty())
        return setting.starts_with('#') ? setting.substr(2) : "use " + setting;
    std::vector<std::string> words;
    for (const std::string& option : with_flags(variant, flags).options)
        words.push_back(nvcc_spelling(option));
    return words.empty() ? "compile with the default flags"
                         : fmt::format("compile with {}", fmt::join(words, " "));
}

/// No spelling keeps a call precise under -use_fast_math, so the other lines ask for speed themselves.
std::vector<std::string> intrinsic_steps(const Blame& blame) {
    const bool is_numba = blame.planned->kernel->framework == Framework::numba;
    std::map<std::string, std::set<SourceLine>> lines;
    for (const MathCall& call : blame.harmless_calls)
        lines[fmt::format("{} for {}{}", call.intrinsic, call.name,
                          is_numba || call.name.ends_with('f') ? "" : " of a float")]
            .insert({call.position.file, call.position.line});
    for (const SourceLine& line : blame.harmless_divisions)
        lines[is_numba ? "libdevice.fast_fdividef(a, b) for a / b" : "__fdividef(a, b) for a / b"].insert(
            line);
    std::vector<std::string> steps;
    steps.reserve(lines.size());
    for (const auto& [replacement, places] : lines)
        steps.push_back(fmt::format("{}: write {}", list_lines(places), replacement));
    return steps;
}

}  // namespace

std::string short_name(const SourceLine& line) {
    if (line.file.empty()) return "(library code)";
    return fmt::format("{}:{}", std::filesystem::path(line.file).filename().string(), line.number);
}

std::string edit_for(const Culprit& culprit, const Blame& blame) {
    if (culprit.line.file.empty())
        return fmt::format("no edit reaches it: give the whole file the {}'s flag", blame.precise_name());
    std::vector<std::string_view> edits;
    edits.reserve(culprit.sites.size());
    for (const Site& site : culprit.sites)
        edits.push_back(edit_in(blame.planned->kernel->framework, site, blame.precise().flags));
    return fmt::to_string(fmt::join(edits, "; "));
}

std::vector<std::string> edits_for(const Blame& blame) {
    MathFlags flags = blame.fast().flags;
    std::vector<std::string> steps;
    for (const Culprit& culprit : blame.culprits) {
        steps.push_back(fmt::format("{}: {}", short_name(culprit.line), edit_for(culprit, blame)));
        for (const Site& site : culprit.sites) flags.fast_intrinsics &= !site.is(&MathFlags::fast_intrinsics);
    }
    if (flags != blame.fast().flags) std::ranges::move(intrinsic_steps(blame), std::back_inserter(steps));
    steps.push_back(compile_step(blame.planned->kernel->framework, blame.fast(), flags));
    return steps;
}

}  // namespace flagsweep
