// How a CaseRunner takes programs from their first run to their measurement.

#include <algorithm>

#include "base/parallel.hpp"
#include "base/phases.hpp"
#include "engine/case_runner.hpp"
#include "metrics/error.hpp"
#include "metrics/timing.hpp"

namespace flagsweep {
namespace {

/// Fewer would spend much of the time on the baseline's turns.
constexpr std::size_t fewest_entrants = 4;
constexpr std::size_t most_entrants = 64;
/// Their rows wait for each other, and an interrupt loses them all.
constexpr double longest_wait_s = 1;
constexpr std::uint64_t most_output_bytes = std::uint64_t{1} << 30;

}  // namespace

CaseRunner::Pending CaseRunner::start_judging(std::size_t output, bool is_baseline) {
    const Digest fingerprint = device_.fingerprint(planned_.outputs[output].buffer);
    KnownResults::OfOutput& known = known_.outputs[output];
    if (is_baseline && output < earlier_.outputs.size()) {
        auto earlier = std::exchange(earlier_.outputs[output], {});
        if (earlier.baseline && earlier.baseline_fingerprint == fingerprint) {
            known = std::move(earlier);
            return {fingerprint, known.by_fingerprint.at(fingerprint),
                    judges_[output].baseline = known.baseline};
        }
    }
    if (const auto found = known.by_fingerprint.find(fingerprint); found != known.by_fingerprint.end())
        return {fingerprint, found->second};
    const std::shared_ptr<const Array> values = read_output(output);
    if (is_baseline) {
        judges_[output].baseline = known.baseline = values;
        known.baseline_fingerprint = fingerprint;
    }
    // What it captures would live as long as its result.
    auto judge_it = [this, output, held = values]() mutable {
        const auto array = std::move(held);
        references_.get();
        const std::shared_lock busy(session_.store().processor);
        const PhaseTimer timer(Phase::errors);
        return judges_[output].judge(*array);
    };
    const auto& judgement = unjudged_.emplace_back(std::async(std::launch::deferred, std::move(judge_it)));
    return {fingerprint, known.by_fingerprint[fingerprint] = judgement, values};
}

bool CaseRunner::enter(std::shared_ptr<Device::Loaded> program, const std::vector<std::size_t>& outputs) {
    const PhaseTimer timer(Phase::running);
    Entrant& entrant = entrants_.emplace_back(Entrant{.program = std::move(program)});
    Measurement& measurement = entrant.measurement;
    entrant.timed = {.program = entrant.program.get(),
                     .on_other_outputs = [this, &entrant] { compare_with_first_run(entrant); }};
    auto start = Clock::now();
    try {
        entrant.program->load();
        start = Clock::now();
        RunReport report = entrant.program->run({});
        entrant.expected_s =
            std::max(session_.settings().timing_budget_s, fewest_samples * seconds_since(start));
        measurement.notes = std::move(report.notes);
        measurement.instructions = report.instructions;
        for (const std::size_t output : outputs) {
            measurement.outputs.push_back({output});
            if (session_.settings().determinism_runs > 1) measurement.outputs.back().deterministic = true;
            const Pending& pending =
                entrant.pending.emplace_back(start_judging(output, entrant.program == baseline_));
            entrant.timed.first_run.emplace_back(planned_.outputs[output].buffer, pending.fingerprint);
        }
    } catch (const VariantFailure& failure) {
        if (failure.status() == Status::launch_error && failure.fault() == Fault::machine &&
            entrants_.size() > 1) {
            entrants_.pop_back();
            device_.take_output();
            return false;
        }
        entrant.timed.failure = failure;
        entrant.expected_s = seconds_since(start);
    }
    measurement.printed = device_.take_output();
    return true;
}

bool CaseRunner::has_room() const {
    if (entrants_.empty()) return true;
    if (!session_.device_info().abilities.keeps_time || entrants_.size() == most_entrants) return false;
    double expected_s = 0;
    std::uint64_t output_bytes = 0;
    for (const Entrant& entrant : entrants_) {
        if (entrant.timed.failure && entrant.timed.failure->status() == Status::timeout) return false;
        expected_s += entrant.expected_s;
        if (entrant.program == baseline_) continue;
        for (const Pending& pending : entrant.pending)
            output_bytes += pending.output ? pending.output->bytes().size() : 0;
    }
    return (entrants_.size() < fewest_entrants || expected_s < longest_wait_s) &&
           output_bytes < std::min(most_output_bytes, host_memory_bytes() / 32);
}

void CaseRunner::compare_with_first_run(Entrant& entrant) {
    for (std::size_t index = 0; index < entrant.pending.size(); ++index) {
        const Pending& first = entrant.pending[index];
        MeasuredOutput& measured = entrant.measurement.outputs[index];
        if (device_.fingerprint(planned_.outputs[measured.output].buffer) == first.fingerprint) continue;
        // Other bytes may still be the same result: NaNs count as one, and padding not at all.
        const std::shared_ptr<const Array> again = read_output(measured.output);
        if (result_id(*again) == first.judgement.get().result_id) continue;
        measured.deterministic = false;
        has_varied_ = true;
        if (!first.output) continue;
        const Row apart{.difference = measure_difference(*again, *first.output, {},
                                                         judge_of(measured.output).initial.get())};
        measured.spread = std::max(measured.spread, shown_error(apart, "diff_rel_l2_err"));
    }
}

void CaseRunner::time_entrants() {
    const PhaseTimer timer(Phase::timing);
    Contender earlier_baseline{.program = baseline_.get()};
    Contender* baseline = baseline_takes_turns_ ? &earlier_baseline : nullptr;
    std::vector<Contender*> contenders;
    for (Entrant& entrant : entrants_) {
        if (entrant.program == baseline_) baseline = &entrant.timed;
        if (!entrant.timed.failure) contenders.push_back(&entrant.timed);
    }
    if (contenders.empty()) return;
    time_in_rounds(device_, contenders, baseline, session_.settings());
    std::optional<VariantFailure> shared_failure;
    Conditions conditions;
    try {
        conditions = device_.take_conditions();
    } catch (const VariantFailure& failure) {
        shared_failure = failure;
    }
    const std::optional<VariantFailure>& lost = earlier_baseline.failure;
    if (lost && lost->fault() == Fault::machine)
        shared_failure = lost;
    else if (lost)
        baseline_takes_turns_ = false;
    for (Entrant& entrant : entrants_) {
        if (!entrant.timed.failure) entrant.timed.failure = shared_failure;
        entrant.measurement.conditions = conditions;
        entrant.measurement.conditions.waited_for_host = entrant.timed.waited_for_host;
        if (lost)
            entrant.measurement.notes.push_back(
                std::string("no speed-ups from here on, since the baseline failed while it was timed: ") +
                lost->what());
    }
}

/// Timed runs start from the same state as the first, so they have served as determinism runs too.
void CaseRunner::repeat_runs(Entrant& entrant) {
    const PhaseTimer timer(Phase::running);
    try {
        for (std::uint64_t runs = 1 + entrant.timed.times_us.size();
             std::cmp_less(runs, session_.settings().determinism_runs); ++runs) {
            entrant.program->run({.order_seed = runs});
            compare_with_first_run(entrant);
        }
    } catch (const VariantFailure& failure) {
        entrant.timed.failure = failure;
    }
}

Measurement CaseRunner::conclude(Entrant& entrant) {
    if (entrant.timed.failure) {
        Measurement failed = failed_measurement(*entrant.timed.failure);
        failed.printed = std::move(entrant.measurement.printed);
        return failed;
    }
    Measurement measurement = std::move(entrant.measurement);
    for (std::size_t index = 0; index < measurement.outputs.size(); ++index) {
        MeasuredOutput& measured = measurement.outputs[index];
        measured.judgement = entrant.pending[index].judgement.get();
        // The baseline may have failed since its first run.
        if (!judges_[measured.output].baseline) measured.judgement.difference.reset();
    }
    if (!entrant.timed.times_us.empty()) measurement.timing = summarise_times(entrant.timed.times_us);
    if (baseline_takes_turns_) measurement.speedup = entrant.timed.speedup;
    return measurement;
}

std::vector<Measurement> CaseRunner::finish() {
    // Judging takes all cores. Timing leaves them free, while reading the outputs needs them too.
    const auto judging = std::async(std::launch::async, [unjudged = std::exchange(unjudged_, {})] {
        work_in_background();
        for (const auto& judgement : unjudged) judgement.wait();
    });
    if (session_.device_info().abilities.keeps_time) time_entrants();
    for (Entrant& entrant : entrants_) {
        if (!entrant.timed.failure) repeat_runs(entrant);
    }
    device_.take_output();
    const PhaseTimer timer(Phase::awaiting_errors);
    judging.wait();
    std::vector<Measurement> measurements;
    for (Entrant& entrant : std::exchange(entrants_, {})) {
        if (entrant.program == baseline_) {
            baseline_takes_turns_ = !entrant.timed.failure;
            baseline_times_us_ = baseline_takes_turns_ ? entrant.timed.times_us : std::vector<double>();
            for (Judge& judge : judges_) {
                if (entrant.timed.failure) judge.baseline.reset();
            }
        }
        measurements.push_back(conclude(entrant));
    }
    return measurements;
}

}  // namespace flagsweep
