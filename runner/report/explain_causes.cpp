#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/text.hpp"
#include "report/analysis_sheets.hpp"
#include "report/explanation.hpp"
#include "report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_instructions_named = 3;
/// Above the rounding of every type, bf16 included.
constexpr double suspicious_error = 0.01;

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

std::string change_text(const Attribution& item) {
    const Row& to = *item.to;
    if (item.from->result_id != item.baseline->result_id || !to.difference) return "";
    std::string text = fmt::format("{} of {} values change", to.difference->count, to.elements);
    if (std::isinf(to.difference->max_ulp)) text += ", some to or from NaN or infinity";
    if (const auto& worst = to.difference->worst)
        text += fmt::format("; the most, {}[{}], from {} to {}", to.output, worst->index, worst->reference,
                            worst->value);
    if (std::isfinite(to.difference->max_ulp)) text += fmt::format(" ({:.3g} ulp)", to.difference->max_ulp);
    return text + ". ";
}

std::string consequence_text(const Attribution& item) {
    std::string text;
    const auto before = shown_error(*item.from);
    const auto after = shown_error(*item.to);
    if (before && after)
        text =
            fmt::format("The error against the true result goes from {:.3g} to {:.3g}{}. ", *before, *after,
                        item.to->status == Status::out_of_tolerance ? ", which is out of tolerance" : "");
    const std::string_view speed = speed_verdict(item.speedup);
    if (speed == "tie") text += "No change in speed shows. ";
    if (!speed.empty() && speed != "tie")
        text += fmt::format("It runs at {} the speed. ", speedup_text(*item.speedup));
    return text;
}

std::string flag_paragraph(const Attribution& item, const ProgramRows& programs) {
    const std::string against =
        item.from == item.baseline ? "" : fmt::format(", against {}", item.from->variant);
    std::string text =
        fmt::format("{}: {} changes with {} ({}){}\n", item.to->case_name, item.to->output, item.flag,
                    meaning_of(item.flag), item.only_with.empty() ? "" : ", only with " + item.only_with);
    std::string body =
        fmt::format("Under {}{}: {}{}", item.to->variant, against, change_text(item), consequence_text(item));
    const auto from = programs.find(item.from->code_id);
    const auto to = programs.find(item.to->code_id);
    if (from != programs.end() && to != programs.end() && from->second->operations != to->second->operations)
        body += fmt::format("Instructions out: {}; in: {}.", surplus(*from->second, *to->second),
                            surplus(*to->second, *from->second));
    return text + wrapped(body, "  ");
}

std::string baseline_paragraph(const Row& row) {
    std::string body =
        fmt::format("The error against the true result is {:.3g}{}. ", shown_error(row).value_or(0),
                    row.message.empty() ? "" : "; " + row.message);
    if (const auto& worst = row.error->worst)
        body += fmt::format("{}[{}] is {}, and should be {}. ", row.output, worst->index, worst->value,
                            worst->reference);
    return fmt::format("{}: {} is off already under the baseline, {}\n{}", row.case_name, row.output,
                       row.variant,
                       wrapped(body + "Check that the reference means the same operation, and whether the "
                                      "kernel's formula cancels.",
                               "  "));
}

/// The worst case of each kernel, output and flag. Fast math as a whole is named only where no part is.
std::vector<Attribution> worst_changes(const Rows& rows) {
    std::vector<Attribution> changes = attribute(rows);
    std::erase_if(changes, [](const Attribution& item) { return item.verdict != Verdict::changes_result; });
    std::set<std::pair<std::string_view, std::string_view>> explained;
    for (const Attribution& item : changes) {
        if (item.flag != whole_fast_math) explained.emplace(item.to->case_name, item.to->output);
    }
    std::ranges::stable_sort(changes, std::greater<>(), [](const Attribution& item) {
        return std::tuple(item.to->status != Status::ok && item.from->status == Status::ok,
                          item.error_ratio.value_or(1), item.diff_max_ulp.value_or(0));
    });
    std::set<std::tuple<std::string_view, std::string_view, std::string>> said;
    std::erase_if(changes, [&](const Attribution& item) {
        if (item.flag == whole_fast_math && explained.contains({item.to->case_name, item.to->output}))
            return true;
        return !said.emplace(item.to->kernel, item.to->output, item.flag).second;
    });
    return changes;
}

/// Variants may differ although no pair of them isolates a flag.
std::string verdict_without_causes(const Rows& rows) {
    for (const Row* row : rows) {
        if (row->deterministic == false)
            return fmt::format("{}: {} varies from run to run.\n", row->case_name, row->output);
        if (!row->is_library() && row->difference && row->difference->count > 0)
            return fmt::format(
                "{}: {} changes under {}, but no two variants differ in just one of the flags in effect.\n",
                row->case_name, row->output, row->variant);
    }
    const bool compared = std::ranges::any_of(rows_by_output(rows), [](const Rows& output) {
        return std::ranges::count_if(
                   output, [](const Row* row) { return !row->is_library() && row->difference; }) > 1;
    });
    return compared ? "No flag changed any result, on these inputs.\n" : "No two variants were compared.\n";
}

}  // namespace

std::string explain_causes(const Rows& rows, std::size_t most) {
    std::vector<std::string> paragraphs;
    std::set<std::array<std::string_view, 3>> said;
    for (const auto& [row, diagnosis] : diagnoses_in(rows)) {
        if (!said.insert({row->kernel, row->output, diagnosis->cause}).second) continue;
        paragraphs.push_back(fmt::format(
            "{}, {}: in {}, {} ({})\n{}", row->case_name, row->variant, row->output,
            meaning_of(diagnosis->cause), diagnosis->cause,
            wrapped(fmt::format("Evidence: {}. {}", diagnosis->evidence, diagnosis->advice), "  ")));
    }
    for (const Rows& output : rows_by_output(rows)) {
        const Row& baseline = *output.front();
        const bool is_wrong =
            baseline.status == Status::out_of_tolerance || shown_error(baseline) > suspicious_error;
        if (!baseline.is_library() && baseline.error && is_wrong && baseline.diagnoses.empty() &&
            said.insert({baseline.kernel, baseline.output, ""}).second)
            paragraphs.push_back(baseline_paragraph(baseline));
    }
    ProgramRows programs;
    for (const Row* row : rows) {
        if (!row->operations.empty()) programs.emplace(row->code_id, row);
    }
    for (const Attribution& item : worst_changes(rows)) paragraphs.push_back(flag_paragraph(item, programs));
    if (paragraphs.empty()) return verdict_without_causes(rows);
    const std::size_t left_out = paragraphs.size() - std::min(paragraphs.size(), most);
    paragraphs.resize(paragraphs.size() - left_out);
    if (left_out > 0)
        paragraphs.push_back(
            fmt::format("And {}; explain --all shows every one.\n", count_of(left_out, "smaller finding")));
    return fmt::to_string(fmt::join(paragraphs, ""));
}

}  // namespace flagsweep
