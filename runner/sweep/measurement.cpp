#include "sweep/measurement.hpp"

#include <future>

#include "metrics/timing.hpp"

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

CaseMeter::CaseMeter(const Case& planned, Workbench& bench) : planned_(planned), bench_(bench) {
    bench.device.use({});
    bench.data.prepare(planned);
    for (const std::size_t buffer : planned.outputs())
        judges_[buffer] = {.tolerance = planned.tolerance.element, .outputs_folder = bench.outputs_folder};
    auto host_references = std::async(std::launch::async, [&] {
        for (const ReferencePlan& plan : planned.references) {
            if (!plan.is_promote()) judges_.at(plan.output).truth = bench.data.reference(planned, plan);
        }
    });
    if (planned.needs_promotion()) run_promoted();
    bench.device.use(bench.data.setup(planned, false));
    try {
        bench.device.upload();
    } catch (const VariantFailure&) {
        // Each variant tries again, and gets the cause in its row.
    }
    host_references.get();
}

void CaseMeter::run_promoted() {
    try {
        Device::Loaded program(bench_.device,
                               bench_.builds.take({&planned_, &planned_.kernel->variants.front(), true}));
        bench_.device.use(bench_.data.setup(planned_, true));
        program.run({});
        for (const ReferencePlan& plan : planned_.references) {
            if (!plan.is_promote()) continue;
            const ElementType type = planned_.buffers[plan.output].type;
            if (traits(type).is_float && type != ElementType::f32) {
                judges_.at(plan.output).missing_truth =
                    "promote cannot judge an output of type " + std::string(traits(type).name);
                continue;
            }
            Array output = read_output(plan.output, planned_.promoted.buffers[plan.output].type);
            judges_.at(plan.output).truth =
                std::make_shared<const TrueValues>(true_values_of(std::move(output), "promote (f64)"));
        }
    } catch (const VariantFailure& failure) {
        for (const ReferencePlan& plan : planned_.references) {
            if (plan.is_promote()) judges_.at(plan.output).missing_truth = failure.what();
        }
    }
    bench_.device.take_output();
}

Array CaseMeter::read_output(std::size_t buffer, ElementType type) {
    return from_storage(bench_.device.read(buffer), type, planned_.buffers[buffer].shape,
                        planned_.buffers[buffer].layout);
}

const Judgement& CaseMeter::judge_output(std::size_t buffer, bool is_baseline) {
    const std::pair key(buffer, bench_.device.fingerprint(buffer));
    if (const auto found = judged_.find(key); found != judged_.end()) return found->second;
    Judge& judge = judges_.at(buffer);
    Array output = read_output(buffer, planned_.buffers[buffer].type);
    return judged_[key] = judge.judge(is_baseline ? judge.baseline.emplace(std::move(output)) : output);
}

void CaseMeter::run_and_judge(Device::Loaded& program, bool is_baseline, Measurement& measurement) {
    RunReport report = program.run({});
    measurement.printed = bench_.device.take_output();
    measurement.notes = std::move(report.notes);
    measurement.instructions = report.instructions;
    for (MeasuredOutput& output : measurement.outputs)
        output.judgement = judge_output(output.buffer, is_baseline);
    for (int repeat = 1; repeat < bench_.settings.determinism_runs; ++repeat) {
        program.run({.order_seed = static_cast<std::uint64_t>(repeat)});
        for (MeasuredOutput& output : measurement.outputs) {
            if (output.deterministic != false)
                output.deterministic =
                    judge_output(output.buffer, false).result_id == output.judgement.result_id;
        }
    }
}

Measurement CaseMeter::measure_on_device(Device::Loaded& program, const std::vector<std::size_t>& outputs,
                                         bool is_baseline) {
    Measurement measurement;
    for (const std::size_t buffer : outputs) measurement.outputs.push_back({buffer});
    try {
        run_and_judge(program, is_baseline, measurement);
        TimeSamples samples =
            sample_times(program, baseline_ && !is_baseline ? &*baseline_ : nullptr, bench_.settings.cold_l2);
        if (!samples.times_us.empty()) {
            measurement.timing = summarise_times(samples.times_us);
            measurement.speedup = is_baseline ? Speedup{1, 1, 1} : samples.speedup;
        }
        if (is_baseline) baseline_times_us_ = std::move(samples.times_us);
        bench_.device.take_output();
    } catch (const VariantFailure& failure) {
        return {
            .status = failure.status(), .notes = {failure.what()}, .printed = bench_.device.take_output()};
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
    if (measurement.status != Status::ok) baseline_.reset();
    return measurement;
}

Measurement CaseMeter::measure_on_host(const std::string& library) {
    const auto result = [&]() -> const HostResult& {
        return bench_.data.library_result(planned_, library, bench_.settings.determinism_runs);
    };
    if (!bench_.data.has_library_result(planned_, library)) bench_.pool.while_idle(result);
    const std::size_t buffer = planned_.blas_reference()->output;
    Measurement measurement{.outputs = {{buffer, judges_.at(buffer).judge(result().output)}},
                            .timing = summarise_times(result().times_us)};
    if (bench_.settings.determinism_runs > 1)
        measurement.outputs.front().deterministic = result().deterministic;
    if (!baseline_times_us_.empty())
        measurement.speedup = unpaired_speedup(baseline_times_us_, result().times_us);
    return measurement;
}

Measurement CaseMeter::measure_library(const std::string& library) {
    if (runs_on_host(library)) return measure_on_host(library);
    Device::Loaded loaded(bench_.device, cublas_call(planned_, library));
    return measure_on_device(loaded, {planned_.blas_reference()->output}, false);
}

}  // namespace flagsweep
