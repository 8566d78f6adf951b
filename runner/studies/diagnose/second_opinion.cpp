#include <algorithm>

#include "studies/diagnose/experiments.hpp"

namespace flagsweep {
namespace {

const char* cause_of(Hazard::Kind kind) {
    if (kind == Hazard::Kind::race) return cause::race;
    return kind == Hazard::Kind::atomic_order ? cause::atomic_order : cause::reads_uninitialised;
}

RunReport search_for_hazards(const DiagnosisContext& context, double budget_s) {
    try {
        Device emulator("emulator", budget_s);
        Device::Loaded program(emulator, context.sees_accesses() && context.program != nullptr
                                             ? *context.program
                                             : context.runner.session().builds().take(
                                                   {&context.planned(), context.variant, false, true}));
        emulator.use(context.runner.data().setup(context.planned(), false));
        return program.run({.find_hazards = true});
    } catch (const MachineError& error) {
        // It says nothing about the device that the sweep runs on.
        throw VariantFailure(Status::unsupported, error.what(), Fault::machine);
    }
}

}  // namespace

std::vector<Diagnosis> ask_the_emulator(const DiagnosisContext& context, double budget_s) {
    std::vector<Diagnosis> opinion;
    try {
        const RunReport report = search_for_hazards(context, budget_s);
        const char* extent =
            report.finished ? "" : " (in the first part of the run, which is all that was searched)";
        for (const Hazard& hazard : report.hazards) {
            if (std::ranges::count(opinion, cause_of(hazard.kind), &Diagnosis::cause) == 0)
                opinion.push_back(
                    diagnosis_of(cause_of(hazard.kind), hazard.evidence + extent, hazard.position));
        }
    } catch (const VariantFailure& failure) {
        if (failure.fault() == Fault::out_of_bounds)
            opinion.push_back(diagnosis_of(cause::out_of_bounds, failure.what(), failure.position()));
    }
    return opinion;
}

SourcePosition line_using(const DiagnosisContext& context, const std::string& buffer, bool writes) {
    try {
        for (const BufferUse& use : search_for_hazards(context, glance_s).uses) {
            if (use.buffer == "'" + buffer + "'" && use.writes == writes) return use.position;
        }
    } catch (const VariantFailure& failure) {
        if (failure.fault() == Fault::out_of_bounds) return failure.position();
    }
    return {};
}

}  // namespace flagsweep
