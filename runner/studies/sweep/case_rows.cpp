#include "studies/sweep/case_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "engine/program_facts.hpp"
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

void CaseRows::describe_inputs(std::vector<Row>& rows) const {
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
        if (const auto& output = runner_->judge_of(index).baseline)
            rows[index].subnormals =
                subnormals + (output->type() == ElementType::f32 ? survey_of(*output).subnormals : 0);
    }
}

CaseRunner& CaseRows::runner() {
    if (runner_) return *runner_;
    runner_.emplace(session_, device_, planned_, outputs_folder_);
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

Outcome CaseRows::of_new_program(const Row& row, const Variant& variant, const Program& program) {
    const bool is_baseline = &variant == &planned_.baseline();
    Measurement measurement = runner().measure(program, is_baseline);
    std::set<std::string> build_notes;
    for (const Module& module : program.modules) build_notes.insert(module.notes.begin(), module.notes.end());
    measurement.notes.insert(measurement.notes.end(), build_notes.begin(), build_notes.end());
    if (const std::string target = target_of_ptx(program.modules.front().ptx);
        session_.device_info().abilities.sees_accesses &&
        architecture_number(target) != session_.device_info().architecture)
        measurement.notes.push_back("compiled for " + target +
                                    ", but the emulator models an H100 (sm_90) that runs this PTX");
    ProgramFacts facts = facts_of(program);
    Outcome outcome{rows_from(row, measurement, planned_.outputs_of()), std::move(measurement.printed),
                    std::move(build_notes)};
    outcome.rows.front().operations = std::move(facts.operations);
    if (is_baseline) describe_inputs(outcome.rows);
    diagnoser_.examine({runner(), &variant, &program, outcome.rows, measurement.failed_at});
    for (Row& examined : outcome.rows)
        for (Diagnosis& found : examined.diagnoses) translate_advice(found, planned_.kernel->framework);
    mark_shared_bugs(outcome.rows);
    return outcome;
}

Outcome CaseRows::of_variant(const Variant& variant) {
    const DeviceInfo& device = session_.device_info();
    Row row{.variant = variant.label,
            .flags = variant.flags,
            .compile_with = compile_command(planned_.kernel->files.front(), variant,
                                            planned_.modules.front().defines, device.architecture),
            .backend = device.backend,
            .device = device.name,
            .axes = planned_.axes};
    for (const auto& [name, value] : variant.other_flags) row.axes.emplace_back("flag." + name, value);
    const Framework framework = planned_.kernel->framework;
    if (row.compile_with.empty() && !options_of(framework).empty()) {  // no PTX was given for it
        const VariantFailure lack(Status::unsupported, std::string(options_of(framework)));
        return {rows_from(row, failed_measurement(lack), planned_.outputs_of())};
    }
    if (std::string setting = setting_in(framework, variant); !setting.empty())
        row.compile_with = std::move(setting);
    if (&variant == &planned_.baseline()) diagnoser_.start_search(variant);
    Program program;
    try {
        program = session_.build(planned_, variant);
    } catch (const VariantFailure& failure) {
        return {rows_from(row, failed_measurement(failure), planned_.outputs_of())};
    }
    row.code_id = code_id(program);
    row.resources = resources_of(program);
    if (const auto same = measured_.find(row.code_id); same != measured_.end())
        return {shared_rows(*same->second, row)};
    return of_new_program(row, variant, program);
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
