#include <algorithm>

#include "experiments/experiments.hpp"

namespace flagsweep {
namespace {

const char* cause_of(Hazard::Kind kind) {
    if (kind == Hazard::Kind::race) return cause::race;
    return kind == Hazard::Kind::atomic_order ? cause::atomic_order : cause::reads_uninitialised;
}

}  // namespace

std::vector<Diagnosis> ask_the_emulator(const Subject& subject, double budget_s) {
    std::vector<Diagnosis> opinion;
    try {
        Device emulator("emulator", budget_s);
        Builds with_lines(subject.bench.pool, emulator.info());
        Device::Loaded program(emulator, subject.bench.device.is_emulated() && subject.program != nullptr
                                             ? *subject.program
                                             : with_lines.take({&subject.planned, subject.variant}));
        emulator.use(subject.meter.data().setup(subject.planned, false));
        const RunReport report = program.run({.find_hazards = true});
        for (const Hazard& hazard : report.hazards) {
            if (std::ranges::count(opinion, cause_of(hazard.kind), &Diagnosis::cause) == 0)
                opinion.push_back(diagnosis_of(
                    cause_of(hazard.kind),
                    hazard.evidence +
                        (report.finished
                             ? ""
                             : " (in the first part of the run, which is all that was searched)")));
        }
    } catch (const VariantFailure& failure) {
        if (failure.fault() == Fault::out_of_bounds)
            opinion.push_back(diagnosis_of(cause::out_of_bounds, failure.what()));
    }
    return opinion;
}

}  // namespace flagsweep
