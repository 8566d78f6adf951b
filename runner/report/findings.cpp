#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/explanation.hpp"
#include "report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_instructions_named = 3;
/// Above the rounding of every type, bf16 included.
constexpr double suspicious_error = 0.01;

using ProgramRows = std::map<std::string_view, const Row*>;

/// The instructions that `more` has more of than `fewer`, the commonest first.
std::string surplus(const Row& more, const Row& fewer) {
    std::vector<std::pair<std::uint64_t, std::string>> extra;
    for (const auto& [name, count] : more.operations) {
        const auto other = fewer.operations.find(name);
        const std::uint64_t others = other == fewer.operations.end() ? 0 : other->second;
        if (count > others) extra.emplace_back(count - others, name);
    }
    std::ranges::stable_sort(extra, std::greater<>(), [](const auto& item) { return item.first; });
    std::vector<std::string> parts;
    for (const auto& [count, name] : extra) {
        if (parts.size() <= most_instructions_named)
            parts.push_back(parts.size() == most_instructions_named ? "..."
                                                                    : fmt::format("{} {}", count, name));
    }
    return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", "));
}

/// Rows know how they differ from the baseline only.
std::string change_text(const Attribution& item) {
    const Row& to = *item.to;
    std::string text = "Under " + to.variant;
    if (item.from != item.baseline) text += ", against " + item.from->variant;
    if (item.from->result_id != item.baseline->result_id || !to.difference) return text + '.';
    text += fmt::format(": {} of {} values change", to.difference->count, to.elements);
    if (std::isinf(to.difference->max_ulp)) text += ", some to or from NaN or infinity";
    if (const auto& worst = to.difference->worst)
        text += fmt::format("; the most, {}[{}], from {} to {}", to.output, worst->index, worst->reference,
                            worst->value);
    if (std::isfinite(to.difference->max_ulp)) text += fmt::format(" ({:.3g} ulp)", to.difference->max_ulp);
    return text + '.';
}

std::string error_change_text(const Attribution& item) {
    const auto before = shown_error(*item.from);
    const auto after = shown_error(*item.to);
    if (!before || !after) return "";
    return fmt::format("The error goes from {:.3g} to {:.3g}{}.", *before, *after,
                       item.to->status == Status::out_of_tolerance ? ", out of tolerance" : "");
}

std::string speed_change_text(const Attribution& item) {
    if (item.speed == Speed::unknown) return "";
    if (item.speed == Speed::tie) return "The speeds tie.";
    if (item.speed == Speed::suspect) return "The timing is suspect.";
    return fmt::format("It runs at {} the speed.", speedup_text(*item.speedup));
}

std::string instructions_text(const Attribution& item, const ProgramRows& programs) {
    const auto from = programs.find(item.from->code_id);
    const auto to = programs.find(item.to->code_id);
    if (from == programs.end() || to == programs.end() || from->second->operations == to->second->operations)
        return "";
    return fmt::format("Instructions out: {}; in: {}.", surplus(*from->second, *to->second),
                       surplus(*to->second, *from->second));
}

Finding flag_finding(const Attribution& item, const ProgramRows& programs) {
    Finding finding{
        item.to,
        item.flag,
        fmt::format("{}: {} changes with {} ({}){}", item.to->case_name, item.to->output, item.flag,
                    meaning_of(item.flag), item.only_with.empty() ? "" : ", only with " + item.only_with),
        {change_text(item), error_change_text(item), speed_change_text(item),
         instructions_text(item, programs)}};
    std::erase(finding.details, "");
    finding.change = &item;
    return finding;
}

Finding diagnosis_finding(const Row& row, const Diagnosis& diagnosis) {
    return {&row,
            diagnosis.cause,
            fmt::format("{}, {}: in {}, {} ({})", row.case_name, row.variant, row.output,
                        meaning_of(diagnosis.cause), diagnosis.cause),
            {fmt::format("Evidence: {}.", diagnosis.evidence), diagnosis.advice}};
}

Finding baseline_finding(const Row& row) {
    Finding finding{
        &row,
        "a wrong baseline",
        fmt::format("{}: {} is off already under the baseline, {}", row.case_name, row.output, row.variant),
        {fmt::format("The error against the true result is {:.3g}{}.", shown_error(row).value_or(0),
                     row.message.empty() ? "" : "; " + row.message)}};
    if (const auto& worst = row.error->worst)
        finding.details.push_back(fmt::format("{}[{}] is {}, and should be {}.", row.output, worst->index,
                                              worst->value, worst->reference));
    finding.details.emplace_back(
        "Check that the reference means the same operation, and whether the kernel's formula cancels.");
    return finding;
}

}  // namespace

std::string_view meaning_of(const std::string& name) {
    static const std::map<std::string, std::string_view, std::less<>> meanings{
        {"fmad", "a * b + c rounded once or twice"},
        {"prec_div", "exact or approximate division"},
        {"prec_sqrt", "exact or approximate square roots"},
        {"ftz", "numbers below 1.2e-38 kept or made zero"},
        {"fast_intrinsics", "rougher exp, log, sin, cos, pow and division"},
        {std::string(whole_fast_math), "all the approximations together"},
        {cause::atomic_order, "the result varies with the order of atomic updates"},
        {cause::race, "threads race for the same memory"},
        {cause::layout, "rows and columns are mixed up"},
        {cause::summation_order, "GPU and CPU add in different orders"},
        {cause::unwritten_output, "part of the output is never written"},
        {cause::reads_uninitialised, "memory is read before it is written"},
        {cause::out_of_bounds, "memory outside a buffer is used"},
    };
    const auto found = meanings.find(name);
    return found == meanings.end() ? "a further flag" : found->second;
}

std::vector<Finding> findings_of(const Analysis& analysis) {
    std::vector<Finding> findings;
    std::set<std::array<std::string_view, 3>> said;
    for (const auto& [row, diagnosis] : analysis.diagnoses) {
        if (said.insert({row->kernel, row->output, diagnosis->cause}).second)
            findings.push_back(diagnosis_finding(*row, *diagnosis));
    }
    for (const Rows& output : analysis.outputs) {
        const Row& baseline = *output.front();
        const bool is_wrong =
            baseline.status == Status::out_of_tolerance || shown_error(baseline) > suspicious_error;
        if (!baseline.is_library() && baseline.error && is_wrong && baseline.diagnoses.empty() &&
            said.insert({baseline.kernel, baseline.output, ""}).second)
            findings.push_back(baseline_finding(baseline));
    }
    ProgramRows programs;
    for (const Row* row : analysis.rows) {
        if (!row->operations.empty()) programs.emplace(row->code_id, row);
    }
    for (const Attribution& item : analysis.changes) findings.push_back(flag_finding(item, programs));
    return findings;
}

// Variants may differ although no pair of them isolates a flag.
std::string verdict_without_findings(const Analysis& analysis) {
    for (const Row* row : analysis.rows) {
        if (row->deterministic == false)
            return fmt::format("{}: {} varies from run to run.", row->case_name, row->output);
        if (!row->is_library() && row->difference && row->difference->count > 0)
            return fmt::format(
                "{}: {} changes under {}, but no two variants differ in just one of the flags in effect.",
                row->case_name, row->output, row->variant);
    }
    const bool compared = std::ranges::any_of(analysis.outputs, [](const Rows& output) {
        return std::ranges::count_if(
                   output, [](const Row* row) { return !row->is_library() && row->difference; }) > 1;
    });
    return compared ? "No flag changed any result, on these inputs." : "No two variants were compared.";
}

}  // namespace flagsweep
