#include "studies/diagnose/diagnoser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/phases.hpp"
#include "engine/program_facts.hpp"
#include "studies/diagnose/experiments.hpp"

namespace flagsweep {
namespace {

bool gained_nonfinite(const Row& row) { return row.difference && std::isinf(row.difference->max_ulp); }

bool varies(const Row& row) { return row.deterministic == false; }

/// A reference that runs the kernel's own code shares its bugs, and so can disagree about none.
bool is_vouched_for(const Row& row) { return row.error && !row.is_self_judged(); }

bool is_wrong(const Row& row) { return is_vouched_for(row) && is_gross(*row.error, *row.type); }

/// Whether runs differ by no more than rounding can explain.
bool varies_slightly(const Row& row) {
    return row.spread && !is_gross({.rel_l2_err = row.spread}, *row.type);
}

bool shows_symptom(const Row& row) {
    return is_wrong(row) || (varies(row) && !varies_slightly(row)) ||
           (row.nonfinite && row.nonfinite->nans > 0);
}

void add_findings(const Findings& findings, std::vector<Row>& rows) {
    for (const auto& [output, diagnosis] : findings)
        std::ranges::find(rows, output, &Row::output)->diagnoses.push_back(diagnosis);
}

/// A fault of the whole program goes with each output that it may have harmed. Those that vary get it later.
void add_faults(const std::vector<Diagnosis>& faults, std::vector<Row>& rows) {
    bool is_told = std::ranges::any_of(rows, varies);
    for (Row& row : rows) {
        if (varies(row) || (is_vouched_for(row) && !is_wrong(row))) continue;
        row.diagnoses.insert(row.diagnoses.begin(), faults.begin(), faults.end());
        is_told = true;
    }
    if (!is_told) rows.front().diagnoses.insert(rows.front().diagnoses.begin(), faults.begin(), faults.end());
}

/// Where the emulator could not tell, the instructions still say which causes are possible.
Diagnosis from_instructions(const Program& program, const Row& row) {
    const std::string unruly = facts_of(program).timing_dependent;
    if (unruly.empty())
        return diagnosis_of(
            cause::race,
            "the program has no atomics, so threads race, or read memory that nothing wrote; the "
            "emulator did not find the lines, so try compute-sanitizer --tool racecheck");
    const bool is_atomic = unruly.starts_with("atom") || unruly.starts_with("red");
    return diagnosis_of(
        is_atomic && varies_slightly(row) ? cause::atomic_order : cause::unexplained_variation,
        fmt::format("the program has {}; the emulator could not rule out a race as well", unruly));
}

void examine_crash(const DiagnosisContext& context, SecondOpinion& opinion, const std::string& evidence) {
    Diagnosis found = diagnosis_of(cause::out_of_bounds, evidence, context.failed_at);
    opinion.look_closer();
    for (const Hazard& hazard : opinion.hazards()) {
        if (hazard.strays && hazard.kind != Hazard::Kind::out_of_bounds) {
            found = opinion.diagnosis_for(hazard);
        } else if (hazard.strays && !context.sees_accesses()) {
            found.evidence += "; on the emulator, " + hazard.evidence;
            found.position = hazard.position;
        }
    }
    context.rows.front().diagnoses.push_back(std::move(found));
}

void examine_first_result(const DiagnosisContext& context, SecondOpinion& opinion) {
    std::vector<Row>& rows = context.rows;
    Findings findings = vary_leftovers(context, opinion);
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (!findings.contains(rows[index].output) && !varies(rows[index]) && is_wrong(rows[index]))
            findings.merge(vary_layouts(context, opinion, index));
    }
    const auto reads_leftovers = [](const auto& finding) {
        return finding.second.cause == cause::reads_uninitialised ||
               finding.second.cause == cause::out_of_bounds;
    };
    const bool has_symptom =
        std::ranges::any_of(findings, reads_leftovers) || std::ranges::any_of(rows, [&](const Row& row) {
            return shows_symptom(row) && !findings.contains(row.output);
        });
    if (has_symptom) opinion.look_closer();
    std::vector<Diagnosis> faults = opinion.faults_of_order(has_symptom);
    // A recorded fault has been told.
    if (rows.front().has_bug())
        std::erase_if(faults, [](const Diagnosis& fault) { return fault.cause == cause::out_of_bounds; });
    // The emulator says better where the leftovers come in.
    if (!faults.empty()) std::erase_if(findings, reads_leftovers);
    if (faults.empty() && findings.empty()) findings = vary_aliasing(context);
    add_findings(findings, rows);
    if (faults.empty()) add_findings(harm_to_values(context, opinion, has_symptom), rows);
    add_faults(faults, rows);
    rows.front().traced = opinion.coverage();
}

void examine_variation(const DiagnosisContext& context, SecondOpinion& opinion) {
    opinion.look_closer();
    std::vector<Diagnosis> causes = opinion.faults_of_order(true);
    const auto atomics = std::ranges::find(opinion.hazards(), Hazard::Kind::atomic_order, &Hazard::kind);
    if (atomics != opinion.hazards().end() &&
        std::ranges::count(causes, cause::missing_fence, &Diagnosis::cause) == 0)
        causes.push_back(opinion.diagnosis_for(*atomics));
    for (Row& row : context.rows) {
        if (!varies(row)) continue;
        for (Diagnosis found :
             causes.empty() ? std::vector{from_instructions(*context.program, row)} : causes) {
            found.evidence = "repeated runs of one program gave different bits; " + found.evidence;
            row.diagnoses.push_back(std::move(found));
        }
    }
    if (auto& traced = context.rows.front().traced) traced = opinion.coverage();
}

}  // namespace

bool is_gross(const ErrorStatistics& error, ElementType type) {
    const double limit = std::max(1e-3, traits(type).is_float ? std::ldexp(8.0, -traits(type).precision) : 0);
    return error.nonfinite_mismatches > 0 || error.rel_l2_err > limit;
}

void Diagnoser::start_search(const Variant& variant) {
    opinion_ = searches_.take(device_, planned_, variant);
}

void Diagnoser::await_search(const Variant& variant) {
    if (!opinion_ || opinion_->variant().label != variant.label) start_search(variant);
    const auto start = Clock::now();
    opinion_->coverage();
    searches_.charge(seconds_since(start));
}

SecondOpinion& Diagnoser::opinion_on(const Variant& variant) {
    if (!opinion_ || opinion_->variant().label != variant.label || opinion_->variant().flags != variant.flags)
        opinion_ = std::make_unique<SecondOpinion>(session_, device_, planned_, variant, 0);
    return *opinion_;
}

Diagnoser::Symptoms Diagnoser::new_symptoms_in(const std::vector<Row>& rows) {
    const Row& first = rows.front();
    const auto is_new = [&](bool Symptoms::*symptom, bool shows) {
        return shows && !first.is_library() && !std::exchange(seen_.*symptom, true);
    };
    Symptoms found{.stray_access = is_new(&Symptoms::stray_access, first.status == Status::crash &&
                                                                       first.fault == Fault::out_of_bounds),
                   .first_result = is_new(&Symptoms::first_result, !first.result_id.empty()),
                   .variation = is_new(&Symptoms::variation, std::ranges::any_of(rows, varies))};
    found.later_nonfinite = is_new(&Symptoms::later_nonfinite,
                                   !found.first_result && std::ranges::any_of(rows, gained_nonfinite));
    return found;
}

void Diagnoser::examine(const DiagnosisContext& context) {
    const PhaseTimer timer(Phase::diagnosing);
    const Symptoms symptoms = new_symptoms_in(context.rows);
    Row& first = context.rows.front();
    try {
        if (first.is_library() && first.variant == "serial" && !seen_.variation) {
            if (const auto found = compare_with_serial(context)) first.diagnoses.push_back(*found);
        }
        if (symptoms.stray_access) examine_crash(context, opinion_on(*context.variant), first.message);
        if (symptoms.first_result) {
            await_search(*context.variant);
            // A stray read faults only where no other allocation happens to lie.
            if (const std::string& fault = planned_.kernel->recorded_fault; !fault.empty())
                examine_crash(context, *opinion_, "the recorded program's own launch failed with " + fault);
            examine_first_result(context, *opinion_);
        }
        if (symptoms.later_nonfinite)
            add_findings(vary_leftovers(context, opinion_on(*context.variant)), context.rows);
        if (symptoms.variation) examine_variation(context, opinion_on(*context.variant));
    } catch (const VariantFailure& failure) {
        // The measured runs ended well, so this one failed because of what the experiment changed.
        if (failure.status() == Status::crash && failure.fault() != Fault::machine && !first.is_library()) {
            const bool wrote_outside = failure.fault() == Fault::out_of_bounds && !context.sees_accesses();
            first.diagnoses.push_back(diagnosis_of(
                wrote_outside ? cause::out_of_bounds : cause::reads_uninitialised,
                fmt::format("with other leftovers in memory, the kernel fails: {}", failure.what()),
                failure.position()));
        }
    }
    context.runner.device().take_output();
}

}  // namespace flagsweep
