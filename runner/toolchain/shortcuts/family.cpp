#include "toolchain/shortcuts/family.hpp"

#include <algorithm>
#include <utility>

#include "toolchain/options.hpp"
#include "toolchain/source/headers.hpp"
#include "toolchain/source/outside.hpp"

namespace flagsweep {
namespace {

/// With the precision flags that `reach` gives nothing to act on at their defaults.
MathFlags within(const FlagReach& reach, MathFlags flags) {
    flags.prec_div |= !reach.division;
    flags.prec_sqrt |= !reach.square_root;
    return flags;
}

/// Beyond the other flags, fast math replaces calls and makes an approximate division coarser.
MathFlags likely_effect(const FlagReach& reach, const MathFlags& flags) {
    MathFlags effect = within(reach, flags);
    effect.fast_intrinsics &= reach.intrinsics || !effect.prec_div;
    return effect;
}

/// From the files as they are, host code included: preparing them is a worker's job.
FlagReach guess_reach(const CompileRequest& request) {
    FlagReach reach;
    for (const auto& [name, value] : request.defines) reach |= reach_in_source(tokenize(value));
    for (const auto& [path, text] : SourceFiles::unpack(request.source, {}).texts) {
        reach |= reach_in_source(tokenize(text));
        for (const HeaderName& header : includes_in(text))
            if (header_kind(header.name) == HeaderKind::device) reach |= {true, true};
    }
    return reach;
}

}  // namespace

Digest Family::key_of(const CompileJob& order) {
    CompileRequest request = order.request;
    if (request.source.compiler == Compiler::nvrtc && permit_shortcuts(request.options))
        request.options = split_math_flags(request.options).others;
    return digest_of(wire::pack(order.task, request));
}

Family::Family(const CompileJob& order)
    : expected_(guess_reach(order.request)),
      likely_(expected_),
      makes_cubins_(order.task == CompileTask::module && !order.request.ptx_only) {}

Family::Result Family::proven_equal(const MathFlags& flags, Step step) const {
    for (const Sibling& sibling : siblings_) {
        const Result& result = sibling.result;
        if (result && sibling.step == step &&
            within(result->reach, sibling.flags) == within(result->reach, flags))
            return result;
    }
    return nullptr;
}

Family::Result Family::result_for(const MathFlags& flags) const {
    if (Result result = proven_equal(flags, Step::compile)) return result;
    const Result unassembled = proven_equal(flags, Step::compile_to_ptx);
    if (!unassembled) return nullptr;
    for (const Sibling& sibling : siblings_) {
        if (!sibling.result || sibling.step != Step::compile || sibling.flags.fmad != flags.fmad) continue;
        const Module& module = sibling.result->module;
        if (module.ptx == unassembled->module.ptx &&
            module.lowered_names == unassembled->module.lowered_names)
            return std::make_shared<CompileResult>(
                CompileResult{.module = module, .dependencies = unassembled->dependencies});
    }
    return nullptr;
}

Family::Step Family::choose_step(const MathFlags& flags) const {
    // Compilations that hang then take their time side by side.
    if (has_failed_) return Step::compile;
    const bool has_ptx = proven_equal(flags, Step::compile_to_ptx) != nullptr;
    bool has_likely_twin = false;
    for (const Sibling& sibling : siblings_) {
        const bool is_running = !sibling.result;
        if (is_running && within(expected_, sibling.flags) == within(expected_, flags)) return Step::wait;
        if (sibling.step != Step::compile ||
            likely_effect(likely_, sibling.flags) != likely_effect(likely_, flags))
            continue;
        if (is_running && has_ptx) return Step::wait;
        has_likely_twin = true;
    }
    return makes_cubins_ && has_likely_twin && !has_ptx ? Step::compile_to_ptx : Step::compile;
}

Family::Step Family::begin(const MathFlags& flags) {
    const Step step = choose_step(flags);
    if (step != Step::wait) siblings_.push_back({flags, step});
    return step;
}

void Family::finish(const MathFlags& flags, Step step, const Result& result) {
    const auto sibling = std::find_if(siblings_.begin(), siblings_.end(), [&](const Sibling& other) {
        return !other.result && other.flags == flags && other.step == step;
    });
    if (!result) {
        has_failed_ = true;
        siblings_.erase(sibling);
        return;
    }
    sibling->result = result;
    if (!std::exchange(has_result_, true)) {
        expected_ = result->reach;
        likely_ = {.intrinsics = result->reach.intrinsics};
    }
    likely_ |= reach_in_ptx(result->module.ptx);
}

}  // namespace flagsweep
