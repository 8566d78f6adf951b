#include "sweep/measurement.hpp"

#include <fmt/core.h>

#include "metrics/error.hpp"
#include "metrics/timing.hpp"
#include "process/phases.hpp"

namespace flagsweep {
namespace {

DeviceOperand device_operand(const Case& planned, std::size_t index) {
    const BufferPlan& buffer = planned.buffers[index];
    if (is_plain(buffer.shape, buffer.layout)) return {index, false, buffer.shape.back()};
    return {index, buffer.layout.column_major,
            std::max(buffer.layout.leading_dimension, line_length(buffer.shape, buffer.layout))};
}

DeviceBlasCall cublas_call(const Case& planned, const std::string& library) {
    const ReferencePlan& reference = *planned.blas_reference();
    DeviceBlasCall call{.problem = reference.blas->problem,
                        .first = device_operand(planned, reference.blas->first),
                        .output = device_operand(planned, reference.output),
                        .allow_tf32 = library == "cublas_tf32"};
    if (reference.blas->second) call.second = device_operand(planned, *reference.blas->second);
    return call;
}

}  // namespace

Measurement failed_measurement(const VariantFailure& failure) {
    return {.status = failure.status(),
            .fault = failure.fault(),
            .notes = {failure.what()},
            .failed_at = failure.position()};
}

CaseMeter::CaseMeter(const Case& planned, Workbench& bench)
    : planned_(planned), bench_(bench), data_(bench.store, planned) {
    for (const std::size_t buffer : planned.outputs())
        judges_[buffer] = {.tolerance = planned.buffers[buffer].tolerance,
                           .reference = planned.reference_for(buffer),
                           .outputs_folder = bench.outputs_folder};
    references_ = std::async(std::launch::async, [this] { fetch_references(); });
    try {
        bench.device.use({});
    } catch (const VariantFailure&) {
        // The old worker is gone, and its memory with it.
    }
    if (planned.needs_promotion()) run_promoted();
    bench.device.use(data_.setup(planned, false));
}

void CaseMeter::fetch_references() {
    for (auto& [buffer, judge] : judges_) {
        if (planned_.buffers[buffer].role == Role::inout) judge.initial = data_.input(buffer);
    }
    for (const ReferencePlan& plan : planned_.references) {
        try {
            if (!plan.is_promote()) judges_.at(plan.output).truth = data_.reference(plan);
        } catch (const VariantFailure& failure) {
            judges_.at(plan.output).missing_truth = failure;
        }
    }
}

const Judge& CaseMeter::judge_of(std::size_t buffer) const {
    const PhaseTimer timer(Phase::awaiting_errors);
    references_.get();
    return judges_.at(buffer);
}

void CaseMeter::run_promoted() {
    const PhaseTimer timer(Phase::running);
    const auto give_up = [&](std::size_t output, const std::string& cause, Fault fault) {
        judges_.at(output).missing_truth.emplace(Status::unsupported, cause, fault);
    };
    try {
        Device::Loaded program(bench_.device,
                               bench_.builds.take({&planned_, &planned_.kernel->variants.front(), true}));
        bench_.device.use(data_.setup(planned_, true));
        program.run({});
        for (const ReferencePlan& plan : planned_.references) {
            if (!plan.is_promote()) continue;
            const ElementType type = planned_.buffers[plan.output].type;
            if (traits(type).is_float && type != ElementType::f32) {
                give_up(plan.output,
                        fmt::format("promote cannot judge an output of type {}", traits(type).name),
                        Fault::other);
                continue;
            }
            Array output = read_output(plan.output, planned_.promoted.buffers[plan.output].type);
            judges_.at(plan.output).truth =
                std::make_shared<const TrueValues>(true_values_of(std::move(output), "promote (f64)"));
        }
    } catch (const VariantFailure& failure) {
        for (const ReferencePlan& plan : planned_.references) {
            if (plan.is_promote()) give_up(plan.output, failure.what(), failure.fault());
        }
    }
    bench_.device.take_output();
}

Array CaseMeter::read_output(std::size_t buffer, ElementType type) {
    return from_storage(bench_.device.read(buffer), type, planned_.buffers[buffer].shape,
                        planned_.buffers[buffer].layout);
}

CaseMeter::Pending CaseMeter::start_judging(std::size_t buffer, bool is_baseline) {
    const Digest fingerprint = bench_.device.fingerprint(buffer);
    if (const auto found = judged_.find({buffer, fingerprint}); found != judged_.end())
        return {fingerprint, std::async(std::launch::deferred, [found] { return found->second; })};
    const auto output = std::make_shared<const Array>(read_output(buffer, planned_.buffers[buffer].type));
    auto judge_it = [this, buffer, is_baseline, output, references = references_] {
        references.get();
        const std::shared_lock busy(bench_.store.processor);
        const PhaseTimer timer(Phase::errors);
        Judge& judge = judges_.at(buffer);
        if (is_baseline) judge.baseline = output;
        return judge.judge(*output);
    };
    return {fingerprint, std::async(std::launch::async, judge_it), output};
}

void CaseMeter::compare_with_first_run(const std::vector<Pending>& pending, Measurement& measurement) {
    for (std::size_t index = 0; index < pending.size(); ++index) {
        MeasuredOutput& output = measurement.outputs[index];
        output.deterministic = output.deterministic.value_or(true);
        if (bench_.device.fingerprint(output.buffer) == pending[index].fingerprint) continue;
        // Other bytes may still be the same result: NaNs count as one, and padding not at all.
        const Array again = read_output(output.buffer, planned_.buffers[output.buffer].type);
        if (result_id(again) == pending[index].judgement.get().result_id) continue;
        output.deterministic = false;
        if (!pending[index].output) continue;
        const Row apart{.difference = measure_difference(again, *pending[index].output, {},
                                                         judges_.at(output.buffer).initial.get())};
        output.spread = std::max(output.spread, shown_error(apart, "diff_rel_l2_err"));
    }
}

/// Timed runs start from the same state as the first, so they serve as determinism runs too.
void CaseMeter::repeat_runs(Device::Loaded& program, bool is_baseline, const std::vector<Pending>& pending,
                            Measurement& measurement) {
    int runs = 1;
    const auto compare_if_wanted = [&] {
        if (runs == bench_.settings.determinism_runs) return;
        ++runs;
        compare_with_first_run(pending, measurement);
    };
    if (!bench_.device.is_emulated()) {
        const PhaseTimer timer(Phase::timing);
        TimedBaseline* baseline = timed_baseline_ ? &*timed_baseline_ : nullptr;
        add_timing(sample_times(program, baseline, bench_.settings, compare_if_wanted), is_baseline,
                   measurement);
    }
    while (runs < bench_.settings.determinism_runs) {
        program.run({.order_seed = static_cast<std::uint64_t>(runs)});
        compare_if_wanted();
    }
}

void CaseMeter::add_timing(TimeSamples samples, bool is_baseline, Measurement& measurement) {
    measurement.timing = summarise_times(samples.times_us);
    measurement.speedup = is_baseline ? Speedup{1, 1, 1} : samples.speedup;
    measurement.conditions = bench_.device.finish_timing();
    if (!samples.baseline_failure.empty()) {
        measurement.notes.push_back(
            "no speed-ups from here on, since the baseline failed while it was timed: " +
            samples.baseline_failure);
        timed_baseline_.reset();
    }
    if (is_baseline) baseline_times_us_ = std::move(samples.times_us);
}

Measurement CaseMeter::measure_on_device(Device::Loaded& program, const std::vector<std::size_t>& outputs,
                                         bool is_baseline) {
    const PhaseTimer timer(Phase::running);
    Measurement measurement;
    std::vector<Pending> pending;
    try {
        RunReport report = program.run({});
        measurement.printed = bench_.device.take_output();
        measurement.notes = std::move(report.notes);
        measurement.instructions = report.instructions;
        for (const std::size_t buffer : outputs) {
            measurement.outputs.push_back({buffer});
            pending.push_back(start_judging(buffer, is_baseline));
        }
        repeat_runs(program, is_baseline, pending, measurement);
        bench_.device.take_output();
    } catch (const VariantFailure& failure) {
        measurement = failed_measurement(failure);
        measurement.printed = bench_.device.take_output();
        return measurement;
    }
    const PhaseTimer waiting(Phase::awaiting_errors);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        measurement.outputs[index].judgement = pending[index].judgement.get();
        judged_.try_emplace({outputs[index], pending[index].fingerprint},
                            measurement.outputs[index].judgement);
    }
    return measurement;
}

Measurement CaseMeter::measure(const Program& program, bool is_baseline) {
    if (!is_baseline) {
        Device::Loaded loaded(bench_.device, program);
        return measure_on_device(loaded, planned_.outputs(), false);
    }
    Measurement measurement =
        measure_on_device(baseline_.emplace(bench_.device, program), planned_.outputs(), true);
    if (measurement.status == Status::ok) {
        timed_baseline_.emplace(TimedBaseline{*baseline_, baseline_times_us_});
        return measurement;
    }
    baseline_times_us_.clear();
    for (auto& [buffer, judge] : judges_) judge.baseline.reset();
    return measurement;
}

Measurement CaseMeter::measure_on_host(const std::string& library) {
    const PhaseTimer timer(Phase::host_libraries);
    const HostResult& result = data_.library_result(library);
    const std::size_t buffer = planned_.blas_reference()->output;
    Measurement measurement{.outputs = {{buffer, judge_of(buffer).judge(result.output)}},
                            .timing = summarise_times(result.times_us)};
    if (bench_.settings.determinism_runs > 1)
        measurement.outputs.front().deterministic = result.deterministic;
    if (!baseline_times_us_.empty())
        measurement.speedup = unpaired_speedup(baseline_times_us_, result.times_us);
    return measurement;
}

Measurement CaseMeter::measure_library(const std::string& library) {
    try {
        if (runs_on_host(library)) return measure_on_host(library);
    } catch (const VariantFailure& failure) {
        return failed_measurement(failure);
    }
    Device::Loaded loaded(bench_.device, cublas_call(planned_, library));
    return measure_on_device(loaded, {planned_.blas_reference()->output}, false);
}

}  // namespace flagsweep
