#include <set>

#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/trace/harm.hpp"
#include "backend/emulator/trace/passes.hpp"

// One pass looks for hazards and harm. Only if it finds some, further passes test whether they matter.
namespace flagsweep::emulator::trace {
namespace {

/// An ordinary finite number in every type.
constexpr u8 other_leftovers = 0x3c;

/// The first launch of each kernel that a run which ended early has not reached.
std::vector<std::size_t> launches_not_reached(const TracedProgram& traced, LoadedProgram::Position end) {
    std::set<const Kernel*> seen{nullptr};
    std::vector<std::size_t> later;
    for (std::size_t index = 0; end.step == 0 && index < traced.kernels.size(); ++index)
        if (seen.insert(traced.kernels[index].get()).second && index > end.launch) later.push_back(index);
    return later;
}

Hazard stray_access(const VariantFailure& failure, Tracer& tracer) {
    const Mishap mishap = mishap_of(tracer.address_taint);
    if (mishap != Mishap::overflow && mishap != Mishap::conversion)
        return {Hazard::Kind::out_of_bounds, failure.what(), failure.position()};
    const Event& origin = tracer.origin_of(tracer.address_taint);
    return {mishap == Mishap::overflow ? Hazard::Kind::integer_overflow : Hazard::Kind::conversion_range,
            origin.what + "; the index then goes " + failure.what(),
            tracer.code().lines[origin.line].position};
}

bool reads_leftovers(const Hazard& hazard) {
    return hazard.kind == Hazard::Kind::unset_read || hazard.kind == Hazard::Kind::unset_variable;
}

bool ends_otherwise(Pass&& pass, Allowance allowance, Digest usual, HazardSearch* search = nullptr) {
    try {
        pass.run(&allowance, search);
    } catch (const VariantFailure&) {
        return true;
    }
    return pass.fingerprint() != usual;
}

/// True also if the run ended too early to tell.
bool depends_on_spare_reads(TracedProgram& traced, const SpareReads& reads, const Allowance& spent,
                            Digest usual) {
    const auto matter_as = [&](u8 value) {
        HazardSearch spoiling{.spare_reads = reads.spoiling(std::byte{value})};
        return ends_otherwise(Pass(traced), spent.repeated(), usual, &spoiling);
    };
    // Finite in every type, so that a factor of zero still hides it.
    if (traced.request.outputs.empty() || matter_as(0x3d)) return true;
    const bool reaches_outputs = spent.finished_blocks() == traced.blocks() ||
                                 (spent.finished_blocks() > 0 && traced.kernels.size() == 1);
    return reads.has_global() && (!reaches_outputs || matter_as(0));
}

void add_confirmed(TracedProgram& traced, const Allowance& spent, std::vector<Harm> harms,
                   std::vector<Hazard>& hazards) {
    std::ranges::stable_sort(harms, {}, &Harm::precision);
    std::optional<Pass> perturbed;
    int precision = 0;
    for (Harm& harm : harms) {
        if (std::exchange(precision, harm.precision) != harm.precision) {
            perturbed.emplace(traced).perturb_inputs(std::ldexp(1.0, -precision));
            Allowance allowance = spent.repeated();
            perturbed->run(&allowance);
        }
        if (!perturbed || !harm.is_explained_by(*perturbed)) hazards.push_back(std::move(harm.hazard));
    }
}

}  // namespace

TraceReport diagnose(TracedProgram& traced) {
    TraceReport report{.blocks = traced.blocks()};
    HazardSearch search;
    Pass pass(traced);
    const bool has_several = !launches_not_reached(traced, {}).empty();
    const double first_s = traced.request.budget_s * (has_several ? 0.75 : 1);
    Allowance allowance = Allowance::of_seconds(first_s);
    std::vector<Harm> harms;
    std::optional<Digest> usual;
    try {
        const bool is_complete = pass.run(&allowance, &search);
        for (const StoredOutput& output : traced.request.outputs)
            if (auto harm = find_harm(pass, output, is_complete)) harms.push_back(std::move(*harm));
        if (std::ranges::any_of(search.findings.hazards(), reads_leftovers) || !search.spare_reads.empty())
            usual = pass.fingerprint();
        search.trusts_data = false;
        const auto later = is_complete ? std::vector<std::size_t>()
                                       : launches_not_reached(traced, traced.program.position());
        for (const std::size_t launch : later)
            pass.glance_at(launch,
                           Allowance::of_seconds((traced.request.budget_s - first_s) /
                                                 static_cast<double>(later.size())),
                           search);
    } catch (const VariantFailure& failure) {
        if (failure.fault() == Fault::out_of_bounds)
            report.hazards.emplace_back(stray_access(failure, pass.tracer())).strays = true;
        report.notes.emplace_back(failure.what());
    }
    report.blocks_covered = allowance.finished_blocks();
    report.uses = search.findings.uses();
    std::vector<Hazard> hazards = search.findings.hazards();
    const bool unset_matters = usual && std::ranges::any_of(hazards, reads_leftovers) &&
                               ends_otherwise(Pass(traced, other_leftovers), allowance.repeated(), *usual);
    // The NaNs of a read that finds nothing written could hide what other values do.
    const bool spare_reads_matter =
        !search.spare_reads.empty() &&
        (!usual || unset_matters || depends_on_spare_reads(traced, search.spare_reads, allowance, *usual));
    for (Hazard& hazard : hazards) {
        hazard.is_proven |=
            reads_leftovers(hazard) ? unset_matters : hazard.kind == Hazard::Kind::race && spare_reads_matter;
        if (hazard.kind == Hazard::Kind::race && !hazard.is_proven && report.is_complete()) continue;
        report.hazards.push_back(std::move(hazard));
    }
    add_confirmed(traced, allowance, std::move(harms), report.hazards);
    std::ranges::stable_sort(report.hazards, {}, &Hazard::kind);
    return report;
}

}  // namespace flagsweep::emulator::trace
