#include "sweep/case_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/variants.hpp"
#include "sweep/environment.hpp"
#include "sweep/program_facts.hpp"

namespace flagsweep {
namespace {

constexpr const char* inverse_root_note =
    "nvcc would compile 1 / sqrtf(x) as rsqrtf(x) under these flags, and its last bits would differ from "
    "this row's";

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
        const auto* value = std::get_if<long double>(&planned.scope.at(name));
        if (value != nullptr && *value > largest.first && *value == std::floor(*value))
            largest = {*value, name};
    }
    if (largest.second.empty()) return "shrink the case or raise timeout_s";
    return fmt::format("try --set {}={}, or raise timeout_s", largest.second,
                       to_string(std::ceil(largest.first / 8)));
}

std::string one_line(const std::vector<std::string>& remarks) {
    std::string line = fmt::to_string(fmt::join(remarks, "; "));
    std::ranges::replace_if(
        line, [](unsigned char letter) { return letter < ' '; }, ' ');
    return line;
}

void add_output(Row& row, const MeasuredOutput& output, const Judge& judge) {
    row.result_id = output.judgement.result_id;
    row.deterministic = output.deterministic;
    row.error = output.judgement.error;
    row.difference = output.judgement.difference;
    if (judge.truth) row.reference = judge.truth->description;
}

}  // namespace

std::vector<Row> CaseRows::rows_from(Row row, const Measurement& measurement,
                                     const std::vector<std::size_t>& outputs) const {
    row.kernel = planned_.kernel->name.value;
    row.case_name = planned_.name;
    row.axes.insert(row.axes.begin(), planned_.axes.begin(), planned_.axes.end());
    row.status = measurement.status;
    row.timing = measurement.timing;
    row.speedup = measurement.speedup;
    row.instructions = measurement.instructions;
    row.flops = planned_.flops;
    row.bytes = planned_.bytes;
    row.has_tolerance = planned_.tolerance.limits_error();
    std::vector<Row> rows(outputs.size(), row);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        Row& made = rows[index];
        made.output = planned_.buffers[outputs[index]].name.value;
        made.elements = element_count(planned_.buffers[outputs[index]].shape);
        std::vector<std::string> remarks;
        if (measurement.status == Status::ok) {
            const Judge& judge = meter_.judge_of(outputs[index]);
            add_output(made, measurement.outputs[index], judge);
            remarks = missed_limits(made, planned_.tolerance);
            if (!remarks.empty()) made.status = Status::out_of_tolerance;
            if (planned_.reference_for(outputs[index]) == nullptr && !planned_.references.empty() &&
                made.has_tolerance)
                remarks.emplace_back("this output has no reference, so no limit on its error applies");
            // An unchecked row must not pass for a checked one.
            if (!judge.missing_truth.empty()) {
                made.status = Status::unsupported;
                remarks.insert(remarks.begin(), "no reference: " + judge.missing_truth);
            }
        }
        remarks.insert(remarks.end(), measurement.notes.begin(), measurement.notes.end());
        if (!remarks.empty() && remarks.front().find("too big to emulate") != std::string::npos)
            remarks.push_back(shrinking_advice(planned_));
        made.message = one_line(remarks);
    }
    return rows;
}

void CaseRows::mark_shared_bugs(std::vector<Row>& rows) {
    const std::vector<std::size_t> outputs = planned_.outputs();
    for (std::size_t index = 0; index < rows.size(); ++index) {
        Row& row = rows[index];
        const ReferencePlan* reference = planned_.reference_for(outputs[index]);
        if (reference == nullptr || !reference->is_promote() || row.failed()) continue;
        const auto bug = std::ranges::find_if(row.diagnoses, &Diagnosis::is_bug);
        if (bug != row.diagnoses.end()) shared_bugs_.emplace(row.output, bug->cause);
        if (!shared_bugs_.contains(row.output)) continue;
        row.message += fmt::format("{}promote shares the kernel's bug ({}), so the error does not show it",
                                   row.message.empty() ? "" : "; ", shared_bugs_[row.output]);
        if (row.has_tolerance) row.status = Status::out_of_tolerance;
    }
}

void CaseRows::describe_inputs(std::vector<Row>& rows) const {
    std::vector<std::string> ranges;
    std::uint64_t subnormals = 0;
    for (const BufferPlan& buffer : planned_.buffers) {
        if (!is_input(buffer.role)) continue;
        const Survey& survey = bench_.data.survey(buffer);
        ranges.push_back(fmt::format("{} in {}", buffer.name.value, to_string(survey)));
        if (buffer.type == ElementType::f32) subnormals += survey.subnormals;
    }
    const std::vector<std::size_t> outputs = planned_.outputs();
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[index].inputs = fmt::to_string(fmt::join(ranges, ", "));
        if (const auto& output = meter_.judge_of(outputs[index]).baseline)
            rows[index].subnormals =
                subnormals + (output->type() == ElementType::f32 ? survey_of(*output).subnormals : 0);
    }
}

Outcome CaseRows::of_variant(const Variant& variant) {
    const DeviceInfo& device = bench_.device.info();
    Row row{.variant = variant.label,
            .flags = variant.flags,
            .compile_with = compile_command(variant, planned_.modules.front().defines, device.architecture),
            .backend = device.backend,
            .device = device.name};
    for (const auto& [name, value] : variant.other_flags) row.axes.emplace_back("flag." + name, value);
    Program program;
    try {
        program = bench_.builds.take({&planned_, &variant});
    } catch (const VariantFailure& failure) {
        return {rows_from(row, {.status = failure.status(), .notes = {failure.what()}}, planned_.outputs())};
    }
    row.code_id = code_id(program);
    row.resources = resources_of(program);
    const auto [entry, is_new] = measured_.try_emplace(row.code_id, variant.label, Measurement{});
    auto& [label, measurement] = entry->second;
    if (!is_new) {
        row.measured_as = label;
        Outcome shared{rows_from(row, measurement, planned_.outputs())};
        mark_shared_bugs(shared.rows);
        return shared;
    }
    const bool is_baseline = &variant == &planned_.kernel->variants.front();
    measurement = meter_.measure(program, is_baseline);
    ProgramFacts facts = facts_of(program);
    if (facts.inverts_a_root) measurement.notes.emplace_back(inverse_root_note);
    Outcome outcome{rows_from(row, measurement, planned_.outputs()), std::exchange(measurement.printed, {})};
    outcome.rows.front().operations = std::move(facts.operations);
    if (is_baseline) describe_inputs(outcome.rows);
    examine_({planned_, bench_, meter_, &variant, &program, outcome.rows});
    mark_shared_bugs(outcome.rows);
    return outcome;
}

Outcome CaseRows::of_library(const std::string& library) {
    const bool on_host = runs_on_host(library);
    const Row row{.variant = library,
                  .backend = on_host ? "host" : bench_.device.info().backend,
                  .device = on_host ? processor_name() : bench_.device.info().name};
    Outcome outcome{rows_from(row, meter_.measure_library(library), {planned_.blas_reference()->output})};
    examine_({planned_, bench_, meter_, nullptr, nullptr, outcome.rows});
    return outcome;
}

}  // namespace flagsweep
