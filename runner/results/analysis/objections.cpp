#include "results/analysis/objections.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

/// A program is examined once, under its first name, and most experiments are made on the baseline alone.
bool concerns(const Row& found_in, const Row& row, const Row& baseline) {
    return found_in.case_name == row.case_name &&
           (found_in.variant == baseline.variant || found_in.variant == row.variant ||
            found_in.variant == row.measured_as);
}

std::string objection_of_bugs(const Summary& summary, const Analysis& analysis) {
    for (const Row* row : analysis.rows) {
        if (row->kernel != summary.first->kernel || row->variant != summary.first->variant) continue;
        for (const auto& [found_in, bug] : analysis.diagnoses) {
            if (!bug->is_bug() || found_in->kernel != row->kernel ||
                !(bug->hides_from_own_code() || concerns(*found_in, *row, *summary.worst_baseline)))
                continue;
            return fmt::format("has a bug: {} ({}{})", meaning_of(bug->cause), bug->cause,
                               bug->position.line > 0 ? " at " + to_string(bug->position) : "");
        }
    }
    return "";
}

std::string objection_in(const Summary& summary, const Analysis& analysis) {
    const Row& row = *summary.worst;
    if (std::string bug = objection_of_bugs(summary, analysis); !bug.empty()) return bug;
    if (row.failed()) return fmt::format("fails: {} ({})", to_string(row.status), row.message);
    if (summary.verdict == Fitness::out_of_tolerance)
        return fmt::format("fails in {}: {}", row.output, tolerance_text(row));
    if (summary.is_partial) return "has not run in every case";
    if (!summary.is_safe())
        return fmt::format("differs from {} in {}, and no tolerance says by how much it may",
                           summary.worst_baseline->variant, row.output);
    // Without a tolerance, the baseline's bits are enough, unless they are wrong.
    for (const Finding& finding : analysis.findings)
        if (finding.harm == Harm::wrong_baseline && finding.row->kernel == row.kernel &&
            finding.row->status == Status::ok)
            return "is in doubt: " + finding.headline;
    return "";
}

}  // namespace

std::vector<std::string> objections_to(const std::string& variant, const Analysis& analysis) {
    std::vector<std::string> labels;
    std::vector<std::string> objections;
    for (const Summary& summary : analysis.summaries) {
        if (labels.emplace_back(summary.first->variant) != variant) continue;
        if (const std::string text = objection_in(summary, analysis); !text.empty())
            objections.push_back(fmt::format("{}: {} {}.", summary.first->kernel, variant, text));
    }
    if (std::ranges::count(labels, variant) == 0)
        throw InputError(
            fmt::format("the run has no variant '{}'{}", variant, spelling_hint(variant, labels)));
    return objections;
}

}  // namespace flagsweep
