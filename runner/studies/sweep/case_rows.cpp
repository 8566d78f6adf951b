#include "studies/sweep/case_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "studies/sweep/environment.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {
namespace {

Resources resources_of(const Program& program) {
    Resources most;
    for (const Module& module : program.modules) {
        for (const auto member : {&Resources::registers, &Resources::shared_bytes, &Resources::local_bytes})
            most.*member = std::max(most.*member, module.resources.*member);
    }
    return most;
}

/// Names the case's largest whole param, which is nearly always the size.
std::string shrinking_advice(const Case& planned) {
    std::pair<long double, std::string> largest{1, ""};
    for (const auto& [axis, text] : planned.axes) {
        const std::string name = axis.substr(axis.find('.') + 1);
        if (axis.starts_with("init.")) continue;
        const long double value = std::strtold(text.c_str(), nullptr);
        if (value > largest.first && value == std::floor(value)) largest = {value, name};
    }
    if (largest.second.empty()) return "shrink the case or raise timeout_s";
    return fmt::format("try --set {}={:.0f}, or raise timeout_s", largest.second,
                       std::ceil(largest.first / 8));
}

std::string one_line(const std::vector<std::string>& remarks) {
    std::string line = fmt::to_string(fmt::join(remarks, "; "));
    std::ranges::replace_if(
        line, [](unsigned char letter) { return letter < ' '; }, ' ');
    return line;
}

std::string hidden_bug_in(const Row& row) {
    const auto bug = std::ranges::find_if(row.diagnoses, &Diagnosis::hides_from_own_code);
    return bug == row.diagnoses.end() ? "" : bug->cause;
}

/// The rows of another variant with the same program. What was found out about it is said once, there.
std::vector<Row> shared_rows(std::vector<Row> rows, const Row& own) {
    for (Row& row : rows) {
        if (row.measured_as.empty()) row.measured_as = row.variant;
        row.variant = own.variant;
        row.flags = own.flags;
        row.compile_with = own.compile_with;
        row.axes = own.axes;
        row.resources = own.resources;
        row.diagnoses = {};
        row.operations = {};
        row.inputs = {};
        row.rounding = {};
        row.subnormals = {};
        row.traced = {};
    }
    return rows;
}

}  // namespace

void CaseRows::add_verdict(Row& row, const MeasuredOutput& output, std::vector<std::string>& remarks) const {
    const Judge& judge = runner_->judge_of(output.output);
    row.result_id = output.judgement.result_id;
    row.deterministic = output.deterministic;
    row.error = output.judgement.error;
    row.difference = output.judgement.difference;
    row.spread = output.spread;
    row.unlike_file = output.judgement.unlike_file;
    if (output.judgement.nonfinite && !runner_->data().has_nan_input())
        row.nonfinite = output.judgement.nonfinite;
    if (judge.truth) row.reference = judge.truth->description;
    // Its inputs are not those that the tolerance is for.
    if (row.is_yardstick()) return;
    remarks = apply_tolerance(row, judge.judged->tolerance);
    if (!judge.judged->reference && !judge.judged->tolerance.limits.empty() && !row.has_tolerance)
        remarks.emplace_back("this output has no reference, so no limit on its error applies");
    if (row.error && row.error->untouched > 0)
        remarks.push_back(fmt::format("the errors leave out {} that the kernel does not change",
                                      count_of(row.error->untouched, "element")));
    remarks.insert(remarks.end(), judge.notes.begin(), judge.notes.end());
    if (!lost_baseline_.empty()) {
        row.fault = Fault::machine;
        remarks.push_back("not compared with the baseline, which failed on resuming: " + lost_baseline_);
    }
    // An unchecked row must not pass for a checked one.
    if (!judge.missing_truth) return;
    row.status = judge.missing_truth->status();
    row.fault = judge.missing_truth->fault();
    remarks.insert(remarks.begin(), fmt::format("no reference: {}", judge.missing_truth->what()));
}

std::vector<Row> CaseRows::rows_from(Row row, const Measurement& measurement,
                                     const std::vector<std::size_t>& outputs) const {
    row.kernel = planned_.kernel->name;
    row.case_name = planned_.name;
    row.status = measurement.status;
    row.fault = measurement.fault;
    row.timing = measurement.timing;
    row.speedup = measurement.speedup;
    row.conditions = measurement.conditions;
    row.instructions = measurement.instructions;
    row.flops = planned_.flops;
    row.bytes = planned_.bytes;
    std::vector<Row> rows(outputs.size(), row);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        Row& made = rows[index];
        made.output = planned_.outputs[outputs[index]].name;
        made.elements = element_count(planned_.outputs[outputs[index]].shape);
        made.type = planned_.outputs[outputs[index]].type;
        std::vector<std::string> remarks;
        if (measurement.status == Status::ok) add_verdict(made, measurement.outputs[index], remarks);
        remarks.insert(remarks.end(), measurement.notes.begin(), measurement.notes.end());
        if (made.fault == Fault::too_big_to_emulate) remarks.push_back(shrinking_advice(planned_));
        made.message = one_line(remarks);
    }
    return rows;
}

void CaseRows::mark_shared_bugs(std::vector<Row>& rows) const {
    for (Row& row : rows) {
        if (!row.is_self_judged() || row.failed()) continue;
        const std::string bug =
            shared_bugs_.contains(row.output) ? shared_bugs_.at(row.output) : hidden_bug_in(row);
        if (bug.empty()) continue;
        row.message += fmt::format("{}{} shares the kernel's bug ({}), so the error does not show it",
                                   row.message.empty() ? "" : "; ", row.reference_kind(), bug);
        if (!row.has_tolerance) continue;
        row.status = Status::out_of_tolerance;
        row.tolerance = {HUGE_VAL};
    }
}

void CaseRows::describe_inputs(std::vector<Row>& rows, const Measurement& baseline) const {
    std::vector<std::string> ranges;
    std::vector<std::string> roundings;
    std::uint64_t subnormals = 0;
    for (std::size_t index = 0; index < planned_.buffers.size(); ++index) {
        const Buffer& buffer = planned_.buffers[index];
        if (!is_input(buffer.role)) continue;
        const Survey& survey = runner_->data().survey(index);
        ranges.push_back(fmt::format("{} in {}", buffer.name, to_string(survey)));
        if (!buffer.rounding.empty()) roundings.push_back(buffer.rounding);
        if (buffer.type == ElementType::f32) subnormals += survey.subnormals;
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[index].inputs = fmt::to_string(fmt::join(ranges, ", "));
        if (rows[index].unlike_file) rows[index].rounding = fmt::to_string(fmt::join(roundings, "; "));
        if (baseline.status == Status::ok)
            rows[index].subnormals = subnormals + baseline.outputs[index].judgement.subnormals;
    }
}

CaseRunner& CaseRows::runner() {
    if (runner_) return *runner_;
    runner_.emplace(session_, device_, planned_, outputs_folder_, std::move(earlier_));
    if (!has_kept_baseline_) return *runner_;
    // It runs again, for the others to be compared with.
    try {
        const Program baseline = session_.build(planned_, planned_.baseline());
        const Measurement again = runner_->measure(baseline, true);
        if (again.status != Status::ok) lost_baseline_ = again.notes.front();
    } catch (const VariantFailure& failure) {
        lost_baseline_ = failure.what();
    }
    return *runner_;
}

void CaseRows::note_stored(const std::vector<Row>& rows, bool kept) {
    const Row& first = rows.front();
    if (first.is_library()) return;
    if (kept && first.variant == planned_.baseline().label) has_kept_baseline_ = !first.result_id.empty();
    if (first.code_id.empty() || !measured_.try_emplace(first.code_id, &rows).second) return;
    if (kept) diagnoser_.recall(rows);
    for (const Row& row : rows) {
        if (const std::string bug = hidden_bug_in(row); !bug.empty() && !row.failed())
            shared_bugs_.emplace(row.output, bug);
    }
}

Outcome CaseRows::of_new_program(Started started) {
    const Program& program = *started.program;
    Measurement& measurement = *started.measurement;
    std::set<std::string> build_notes;
    for (const Module& module : program.modules) build_notes.insert(module.notes.begin(), module.notes.end());
    measurement.notes.insert(measurement.notes.end(), build_notes.begin(), build_notes.end());
    if (const std::string target = target_of_ptx(program.modules.front().ptx);
        session_.device_info().abilities.sees_accesses &&
        architecture_number(target) != session_.device_info().architecture)
        measurement.notes.push_back("compiled for " + target +
                                    ", but the emulator models an H100 (sm_90) that runs this PTX");
    Outcome outcome{rows_from(started.row, measurement, planned_.outputs_of()),
                    std::move(measurement.printed), std::move(build_notes)};
    outcome.rows.front().operations = std::move(started.facts.operations);
    if (started.variant == &planned_.baseline()) describe_inputs(outcome.rows, measurement);
    diagnoser_.examine({runner(), started.variant, &program, outcome.rows, measurement.failed_at});
    for (Row& examined : outcome.rows)
        for (Diagnosis& found : examined.diagnoses) translate_advice(found, planned_.kernel->framework);
    mark_shared_bugs(outcome.rows);
    return outcome;
}

Row CaseRows::row_for(const Variant& variant) const {
    const DeviceInfo& device = session_.device_info();
    Row row{.variant = variant.label,
            .flags = variant.flags,
            .compile_with = compile_command(planned_.kernel->files.front(), variant,
                                            planned_.modules.front().defines, device.architecture),
            .backend = device.backend,
            .device = device.name,
            .axes = planned_.axes};
    for (const auto& [name, value] : variant.other_flags) row.axes.emplace_back("flag." + name, value);
    return row;
}

bool CaseRows::start(const Variant& variant) {
    // A device that has work should not stand still for a compiler.
    constexpr std::chrono::milliseconds patience(50);
    if (!started_.empty() &&
        (!started_.front().program || !runner_->has_room() || started_.size() == most_builds_ahead ||
         !session_.builds().is_ready({&planned_, &variant}, Clock::now() + patience)))
        return false;
    const bool is_baseline = &variant == &planned_.baseline();
    const Framework framework = planned_.kernel->framework;
    Started started{&variant, row_for(variant)};
    Row& row = started.row;
    try {
        if (row.compile_with.empty() && !options_of(framework).empty())  // no PTX was given for it
            throw VariantFailure(Status::unsupported, std::string(options_of(framework)));
        if (std::string setting = setting_in(framework, variant); !setting.empty())
            row.compile_with = std::move(setting);
        if (is_baseline) diagnoser_.start_search(variant);
        started.program = session_.build(planned_, variant);
    } catch (const VariantFailure& failure) {
        started.measurement = failed_measurement(failure);
    }
    if (started.program) {
        row.code_id = code_id(*started.program);
        row.resources = resources_of(*started.program);
        const auto has_it = [&](const Started& other) { return other.row.code_id == row.code_id; };
        if (measured_.contains(row.code_id) || std::ranges::any_of(started_, has_it))
            started.program.reset();
        else if (!runner().enter(*started.program, is_baseline))
            return false;
    }
    started_.push_back(std::move(started));
    return true;
}

void CaseRows::measure_started() {
    std::vector<Started*> entered;
    for (Started& started : started_) {
        if (started.program) entered.push_back(&started);
    }
    // The PTX is read while the device is busy.
    auto reading = std::async(std::launch::async, [&] {
        for (Started* each : entered) each->facts = facts_of(*each->program);
    });
    auto waiting = entered.begin();
    for (Measurement& measurement : runner_->finish()) (*waiting++)->measurement = std::move(measurement);
    reading.get();
}

Outcome CaseRows::take() {
    if (started_.front().program && !started_.front().measurement) measure_started();
    Started started = std::move(started_.front());
    started_.pop_front();
    if (started.program) return of_new_program(std::move(started));
    if (started.measurement) return {rows_from(started.row, *started.measurement, planned_.outputs_of())};
    return {shared_rows(*measured_.at(started.row.code_id), started.row)};
}

Outcome CaseRows::of_library(const std::string& library) {
    const bool on_host = runs_on_host(library);
    const Row row{.variant = library,
                  .backend = on_host ? "host" : session_.device_info().backend,
                  .device = library == recorded_library ? "the recorded program"
                            : on_host                   ? processor_name()
                                                        : session_.device_info().name,
                  .axes = planned_.axes};
    Outcome outcome{rows_from(row, runner().measure_library(library), planned_.outputs_of(library))};
    diagnoser_.examine({runner(), nullptr, nullptr, outcome.rows});
    return outcome;
}

}  // namespace flagsweep
