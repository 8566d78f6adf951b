#include "studies/diagnose/second_opinion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/phases.hpp"
#include "engine/tracing.hpp"
#include "studies/diagnose/advice.hpp"
#include "toolchain/source/unset_variables.hpp"

namespace flagsweep {
namespace {

using Kind = Hazard::Kind;

const char* cause_of(Kind kind) {
    switch (kind) {
        case Kind::out_of_bounds: return cause::out_of_bounds;
        case Kind::missing_fence: return cause::missing_fence;
        case Kind::race:
        case Kind::race_between_blocks: return cause::race;
        case Kind::stale_read: return cause::restrict_alias;
        case Kind::atomic_order: return cause::atomic_order;
        case Kind::unset_read:
        case Kind::unset_variable: return cause::reads_uninitialised;
        case Kind::shuffle_mask: return cause::shuffle_mask;
        case Kind::integer_overflow: return cause::integer_overflow;
        case Kind::conversion_range: return cause::conversion_range;
        case Kind::lost_value: return cause::lost_value;
        case Kind::nonfinite: return cause::nonfinite;
        case Kind::narrowing:
        case Kind::underflow: return cause::narrowing;
        case Kind::cancellation: return cause::cancellation;
        case Kind::absorption: break;
    }
    return cause::absorption;
}

/// PTX has no names for local variables, so the source must give them.
std::string names_of_unset_variables(const Case& planned, const SourcePosition& position) {
    const auto file = users_file(planned, position.file);
    const std::vector<std::string> names =
        file ? variables_declared_unset(file->text, position.line) : std::vector<std::string>();
    if (names.empty()) return "";
    return fmt::format("; '{}' {} declared without a value", fmt::join(names, "', '"),
                       names.size() == 1 ? "is" : "are");
}

}  // namespace

SecondOpinion::SecondOpinion(Session& session, Device& device, const Case& planned, Variant variant,
                             double budget_s)
    : session_(session),
      emulator_(session.device_info().abilities.sees_accesses ? &device : nullptr),
      planned_(planned),
      variant_(std::move(variant)),
      budget_s_(budget_s) {
    if (budget_s <= 0) return;
    session.builds().expect(session.builds().for_tracing(planned, variant_), Urgency::next);
    pending_ =
        std::async(emulator_ != nullptr ? std::launch::deferred : std::launch::async, [this, budget_s] {
            const PhaseTimer timer(emulator_ != nullptr ? Phase::diagnosing : Phase::searching);
            return search(budget_s);
        });
}

TraceReport SecondOpinion::search(double budget_s) const {
    try {
        return trace_case(session_, emulator_, planned_, variant_, TraceGoal::diagnose, budget_s);
    } catch (const VariantFailure& failure) {
        return {.notes = {failure.what()}};
    }
}

const TraceReport& SecondOpinion::report() {
    if (pending_.valid()) report_ = pending_.get();
    return report_;
}

Coverage SecondOpinion::coverage() {
    const TraceReport& found = report();
    return {found.blocks_covered, found.blocks, found.notes.empty() ? "" : found.notes.front()};
}

void SecondOpinion::look_closer() {
    const Coverage covered = coverage();
    const bool knows_bug = std::ranges::any_of(hazards(), [](const Hazard& hazard) {
        return hazard.is_proven && hazard.kind != Kind::atomic_order;
    });
    if (!covered.is_complete() && covered.obstacle.empty() && !knows_bug && budget_s_ < thorough_s)
        report_ = search(budget_s_ = thorough_s);
}

Diagnosis SecondOpinion::diagnosis_for(const Hazard& hazard) const {
    Diagnosis found = diagnosis_of(cause_of(hazard.kind), hazard.evidence, hazard.position);
    if (hazard.kind == Kind::unset_variable)
        found.evidence += names_of_unset_variables(planned_, hazard.position);
    if (found.cause == cause::reads_uninitialised) found.advice = advice::on_unset_memory;
    if (hazard.kind == Kind::race_between_blocks) found.advice = advice::on_race_between_blocks;
    if (hazard.kind == Kind::underflow) found.advice = advice::on_underflow;
    translate_advice(found, planned_.kernel->framework);
    return found;
}

std::vector<Diagnosis> SecondOpinion::faults_of_order(bool has_symptom) {
    std::vector<Diagnosis> faults;
    for (const Hazard& hazard : hazards()) {
        if (hazard.kind > Kind::unset_variable || hazard.kind == Kind::atomic_order ||
            !(hazard.is_proven || has_symptom))
            continue;
        // Without a fence blocks race, and a read that comes too early finds nothing written.
        const bool is_echo = hazard.kind >= Kind::race_between_blocks && !faults.empty();
        if (!is_echo && std::ranges::count(faults, cause_of(hazard.kind), &Diagnosis::cause) == 0)
            faults.push_back(diagnosis_for(hazard));
    }
    return faults;
}

SourcePosition SecondOpinion::line_using(const std::string& buffer, BufferUse::Kind kind) {
    const auto find = [&]() -> std::optional<SourcePosition> {
        for (const BufferUse& use : report().uses)
            if (use.buffer == "'" + buffer + "'" && use.kind == kind) return use.position;
        const auto stray = std::ranges::find(hazards(), Kind::out_of_bounds, &Hazard::kind);
        return stray != hazards().end() ? std::optional(stray->position) : std::nullopt;
    };
    if (!find()) look_closer();
    return find().value_or(SourcePosition{});
}

}  // namespace flagsweep
