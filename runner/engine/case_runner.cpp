#include "engine/case_runner.hpp"

#include <fmt/core.h>

#include "base/parallel.hpp"
#include "base/phases.hpp"
#include "engine/perturbation.hpp"
#include "engine/tracing.hpp"
#include "metrics/timing.hpp"

namespace flagsweep {
namespace {

DeviceOperand device_operand(const Case& planned, std::size_t index) {
    const Buffer& buffer = planned.buffers[index];
    if (is_plain(buffer.shape, buffer.layout)) return {index, false, buffer.shape.back()};
    return {index, buffer.layout.column_major,
            std::max(buffer.layout.leading_dimension, line_length(buffer.shape, buffer.layout))};
}

DeviceBlasCall cublas_call(const Case& planned, const std::string& library) {
    const Output& output = planned.outputs[*planned.blas_output()];
    const BlasReference& blas = output.reference->blas;
    DeviceBlasCall call{.problem = blas.problem,
                        .first = device_operand(planned, blas.first),
                        .output = device_operand(planned, output.buffer),
                        .allow_tf32 = library == "cublas_tf32"};
    if (blas.second) call.second = device_operand(planned, *blas.second);
    return call;
}

/// Takes the array's memory if it can.
std::shared_ptr<const TrueValues> promoted_truth(const std::shared_ptr<const Array>& output) {
    constexpr const char* description = "promote (f64)";
    if (output->type() != ElementType::f64)
        return std::make_shared<TrueValues>(true_values_of(*output, description));
    return std::make_shared<TrueValues>(
        TrueValues{.high = std::move(const_cast<Array&>(*output)), .description = description});
}

}  // namespace

Measurement failed_measurement(const VariantFailure& failure) {
    return {.status = failure.status(),
            .fault = failure.fault(),
            .notes = {failure.what()},
            .failed_at = failure.position()};
}

CaseRunner::CaseRunner(Session& session, Device& device, const Case& planned,
                       const std::filesystem::path& outputs_folder, KnownResults earlier)
    : session_(session),
      device_(device),
      planned_(planned),
      data_(session.store(), planned),
      earlier_(std::move(earlier)),
      known_{&planned, std::vector<KnownResults::OfOutput>(planned.outputs.size())} {
    try {
        device.use({});
    } catch (const VariantFailure&) {
        // The old worker is gone, and its memory with it.
    }
    for (const Output& output : planned_.outputs)
        judges_.push_back({.judged = &output, .outputs_folder = outputs_folder});
    references_ = std::async(std::launch::async, [this] {
        work_in_background();
        fetch_references();
    });
    if (planned_.needs_promotion()) run_promoted();
    device_.use(data_.setup(planned_, false));
    if (planned_.needs_shadow()) run_shadow();
}

KnownResults CaseRunner::known_results() const {
    // A later case needs its own copy of a result that varies, to measure by how much.
    if (has_varied_) return {};
    for (std::size_t output = 0; output < judges_.size(); ++output) {
        if (!judges_[output].baseline || judge_of(output).missing_truth) return {};
    }
    return known_;
}

void CaseRunner::fetch_references() {
    for (std::size_t index = 0; index < judges_.size(); ++index) {
        const Output& output = planned_.outputs[index];
        if (is_input(planned_.buffers[output.buffer].role))
            judges_[index].initial = elements_in(data_.input(output.buffer), output, planned_);
        try {
            if (output.is_judged_independently()) judges_[index].truth = data_.reference(index);
        } catch (const VariantFailure& failure) {
            judges_[index].missing_truth = failure;
        }
    }
}

const Judge& CaseRunner::judge_of(std::size_t output) const {
    const PhaseTimer timer(Phase::awaiting_errors);
    references_.get();
    return judges_.at(output);
}

void CaseRunner::run_promoted() {
    const PhaseTimer timer(Phase::running);
    try {
        Device::Loaded program(device_, session_.builds().take({&planned_, &planned_.baseline(), true}));
        device_.use(data_.setup(planned_, true));
        program.run({});
        for (std::size_t index = 0; index < judges_.size(); ++index) {
            const Output& output = planned_.outputs[index];
            if (!output.is_promoted()) continue;
            if (traits(output.type).is_float && output.type != ElementType::f32)
                judges_[index].missing_truth.emplace(
                    Status::unsupported,
                    fmt::format("promote cannot judge an output of type {}, but op = \"shadow\" can",
                                traits(output.type).name));
            else
                judges_[index].truth = promoted_truth(read_output(index, true));
        }
    } catch (const VariantFailure& failure) {
        for (Judge& judge : judges_) {
            if (judge.judged->is_promoted())
                judge.missing_truth.emplace(Status::unsupported, failure.what(), failure.fault());
        }
    }
    device_.take_output();
}

void CaseRunner::run_shadow() {
    const PhaseTimer timer(Phase::references);
    try {
        const TraceReport report =
            trace_case(session_, &device_, planned_, without_approximations(planned_, planned_.baseline()),
                       TraceGoal::truth, session_.settings().reference_timeout_s);
        for (std::size_t index = 0; index < judges_.size(); ++index) {
            Judge& judge = judges_[index];
            if (!judge.judged->is_shadowed()) continue;
            judge.truth = std::make_shared<const TrueValues>(
                shadow_values(planned_, *judge.judged, report.outputs[index]));
            judge.notes = report.outputs[index].notes;
            judge.notes.insert(judge.notes.end(), report.notes.begin(), report.notes.end());
        }
    } catch (const VariantFailure& failure) {
        const bool is_slow =
            failure.fault() == Fault::too_big_to_emulate || failure.status() == Status::timeout;
        for (Judge& judge : judges_) {
            if (judge.judged->is_shadowed())
                judge.missing_truth.emplace(
                    Status::unsupported,
                    fmt::format("the shadow runs on the emulator: {}{}", failure.what(),
                                is_slow ? "; shrink the case, or raise reference_timeout_s in [run]" : ""),
                    failure.fault() == Fault::machine ? Fault::machine : Fault::other);
        }
    }
}

std::shared_ptr<const Array> CaseRunner::read_output(std::size_t output, bool promoted) {
    const View& view = planned_.outputs[output];
    const Buffer& buffer = planned_.buffers[view.buffer];
    const ElementType type = promoted ? planned_.promoted.buffers[view.buffer].type : buffer.type;
    return elements_in(
        std::make_shared<Array>(from_storage(device_.read(view.buffer), type, buffer.shape, buffer.layout)),
        view, planned_);
}

bool CaseRunner::enter(const Program& program, bool is_baseline) {
    auto loaded = std::make_shared<Device::Loaded>(device_, program);
    if (is_baseline) baseline_ = loaded;
    return enter(std::move(loaded), planned_.outputs_of());
}

Measurement CaseRunner::measure(const Program& program, bool is_baseline) {
    enter(program, is_baseline);
    return finish().front();
}

Measurement CaseRunner::measure_recorded() {
    Measurement measurement;
    for (const std::size_t index : planned_.outputs_of(recorded_library)) {
        const Output& output = planned_.outputs[index];
        const auto whole = std::make_shared<const Array>(planned_.buffers[output.buffer].recorded.make());
        measurement.outputs.push_back({index, judge_of(index).judge(*elements_in(whole, output, planned_))});
    }
    return measurement;
}

Measurement CaseRunner::measure_perturbed() {
    if (!judge_of(0).baseline)
        return failed_measurement({Status::unsupported, "the baseline gave no result to compare with"});
    const Case moved = with_inputs(planned_, inputs_moved_by_one_ulp(planned_, data_));
    device_.use(CaseData(session_.store(), moved).setup(moved, false));
    Measurement measurement;
    try {
        baseline_->run({});
        for (const std::size_t output : planned_.outputs_of())
            measurement.outputs.push_back({output, judge_of(output).judge(*read_output(output))});
    } catch (const VariantFailure& failure) {
        measurement = failed_measurement(failure);
    }
    device_.take_output();
    device_.use(data_.setup(planned_, false));
    return measurement;
}

Measurement CaseRunner::measure_on_host(const std::string& library) {
    const PhaseTimer timer(Phase::host_libraries);
    const HostResult& result = data_.library_result(library);
    const std::size_t output = *planned_.blas_output();
    Measurement measurement{.outputs = {{output, judge_of(output).judge(result.output)}},
                            .timing = summarise_times(result.times_us)};
    if (session_.settings().determinism_runs > 1)
        measurement.outputs.front().deterministic = result.deterministic;
    if (!baseline_times_us_.empty())
        measurement.speedup = unpaired_speedup(baseline_times_us_, result.times_us);
    return measurement;
}

Measurement CaseRunner::measure_library(const std::string& library) {
    if (library == recorded_library) return measure_recorded();
    if (library == perturbed_library) return measure_perturbed();
    try {
        if (runs_on_host(library)) return measure_on_host(library);
    } catch (const VariantFailure& failure) {
        return failed_measurement(failure);
    }
    enter(std::make_shared<Device::Loaded>(device_, cublas_call(planned_, library)),
          planned_.outputs_of(library));
    return finish().front();
}

}  // namespace flagsweep
