#include "studies/diagnose/diagnoser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/phases.hpp"
#include "engine/memory.hpp"
#include "engine/program_facts.hpp"
#include "studies/diagnose/experiments.hpp"

namespace flagsweep {
namespace {

/// In a small launch the threads keep in step, and a race may give the same bits every time.
bool is_small(const Case& planned) {
    constexpr double most_threads = 1 << 12;
    constexpr std::uint64_t most_bytes = 16 << 20;
    return memory_need(planned).buffers <= most_bytes &&
           std::ranges::all_of(planned.workload.launches, [](const Launch& launch) {
               return static_cast<double>(launch.grid.volume()) *
                          static_cast<double>(launch.block.volume()) <=
                      most_threads;
           });
}

bool gained_nonfinite(const Row& row) { return row.difference && std::isinf(row.difference->max_ulp); }

bool varies(const Row& row) { return row.deterministic == false; }

void add_findings(const Findings& findings, std::vector<Row>& rows) {
    for (const auto& [output, diagnosis] : findings)
        std::ranges::find(rows, output, &Row::output)->diagnoses.push_back(diagnosis);
}

/// Whether runs differ by no more than rounding can explain.
bool varies_slightly(const Row& row) {
    return row.spread && !is_gross({.rel_l2_err = row.spread}, *row.type);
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

}  // namespace

bool is_gross(const ErrorStatistics& error, ElementType type) {
    const double limit = std::max(1e-3, traits(type).is_float ? std::ldexp(8.0, -traits(type).precision) : 0);
    return error.nonfinite_mismatches > 0 || error.rel_l2_err > limit;
}

Diagnosis diagnosis_of(const std::string& name, std::string evidence, SourcePosition position) {
    static const std::map<std::string, std::string> advice{
        {cause::atomic_order,
         "Atomics land in any order, and the result depends on it. For equal bits, write partial results and "
         "combine them in a fixed order."},
        {cause::unexplained_variation,
         "We cannot tell whether this is a bug. Try a smaller case, which the emulator can search, or "
         "compute-sanitizer --tool racecheck."},
        {cause::race,
         "A bug: order the two accesses with __syncthreads() or __syncwarp(), write to a second buffer, or "
         "use an atomic."},
        {cause::summation_order,
         "A floating-point sum depends on its order. Compare with a tolerance, not for equality."},
        {cause::unwritten_output,
         "Check the grid's size and the kernel's bounds test. If it is meant to write only a part, use role "
         "= \"inout\" with an init."},
        {cause::reads_uninitialised,
         "Write before reading; 0 * garbage is NaN if the garbage is. If the kernel adds to its output, use "
         "role = \"inout\" with init = \"0\"."},
        {cause::out_of_bounds,
         "A bug: check the index against the size, and the buffer's shape in the config."},
    };
    return {name, std::move(evidence), advice.at(name), std::move(position)};
}

namespace {

void examine_crash(const DiagnosisContext& context, const std::string& evidence) {
    Diagnosis found = diagnosis_of(cause::out_of_bounds, evidence, context.failed_at);
    if (!context.sees_accesses()) {
        for (const Diagnosis& located : ask_the_emulator(context)) {
            if (located.cause != cause::out_of_bounds) continue;
            found.evidence += "; on the emulator, " + located.evidence;
            found.position = located.position;
        }
    }
    context.rows.front().diagnoses.push_back(std::move(found));
}

void examine_first_result(const DiagnosisContext& context) {
    add_findings(vary_leftovers(context), context.rows);
    const std::vector<Output>& outputs = context.planned().outputs;
    std::optional<std::vector<Diagnosis>> opinion;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        Row& row = context.rows[index];
        if (!row.diagnoses.empty() || varies(row)) continue;
        // A promoted kernel shares every bug, and so can disagree about none.
        const bool is_judged = outputs[index].reference && !outputs[index].is_promoted();
        const bool is_wrong = is_judged && row.error && is_gross(*row.error, outputs[index].type);
        if (is_wrong) add_findings(vary_layouts(context, index), context.rows);
        if (!row.diagnoses.empty() || !(is_wrong || (!is_judged && is_small(context.planned())))) continue;
        // A race or a stray read can give the same wrong bits every time. The order of atomics cannot.
        if (!opinion) opinion = is_wrong ? ask_the_emulator(context) : ask_the_emulator(context, glance_s);
        std::ranges::copy_if(*opinion, std::back_inserter(row.diagnoses), &Diagnosis::is_bug);
    }
}

void examine_variation(const DiagnosisContext& context) {
    const std::vector<Diagnosis> opinion = ask_the_emulator(context);
    for (Row& row : context.rows) {
        if (!varies(row)) continue;
        for (Diagnosis found :
             opinion.empty() ? std::vector{from_instructions(*context.program, row)} : opinion) {
            found.evidence = "repeated runs of one program gave different bits; " + found.evidence;
            row.diagnoses.push_back(std::move(found));
        }
    }
}

}  // namespace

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
        if (symptoms.stray_access) examine_crash(context, first.message);
        // A stray read faults only where no other allocation happens to lie.
        if (const std::string& fault = context.planned().kernel->recorded_fault;
            symptoms.first_result && !fault.empty())
            examine_crash(context, "the recorded program's own launch failed with " + fault);
        if (symptoms.first_result) examine_first_result(context);
        if (symptoms.later_nonfinite) add_findings(vary_leftovers(context), context.rows);
        if (symptoms.variation) examine_variation(context);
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
