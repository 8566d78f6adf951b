#include "report/html/headline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "report/explanation.hpp"
#include "report/first_seen.hpp"

namespace flagsweep::html {
namespace {

/// "a", "a and b", "a, b and c", or else "4 kernels".
std::string named(const FirstSeen& seen, std::string_view noun) {
    constexpr std::size_t most_named = 3;
    const std::vector<std::string>& names = seen.names();
    if (names.size() > most_named) return count_of(names.size(), noun);
    if (names.size() == 1) return names.front();
    return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string_view agreeing(const FirstSeen& subjects, std::string_view singular, std::string_view plural) {
    return subjects.names().size() == 1 ? singular : plural;
}

std::string about_bugs(const Analysis& analysis) {
    FirstSeen kernels;
    for (const auto& [row, diagnosis] : analysis.diagnoses) {
        if (diagnosis->is_bug()) kernels.index_of(row->kernel);
    }
    if (kernels.names().empty()) return "";
    return fmt::format("{} {} that no flag mends.", named(kernels, "kernel"),
                       agreeing(kernels, "has a bug", "have bugs"));
}

std::string about_baselines(const Analysis& analysis) {
    FirstSeen kernels;
    for (const Rows& output : analysis.outputs) {
        const Row& baseline = *output.front();
        if (!baseline.is_library() && baseline.status == Status::out_of_tolerance)
            kernels.index_of(baseline.kernel);
    }
    if (kernels.names().empty()) return "";
    return fmt::format("{} {} out of tolerance already under the baseline.", named(kernels, "kernel"),
                       agreeing(kernels, "is", "are"));
}

/// Without a tolerance no status says so, and a flag's last bits would make the headline.
std::string about_wrong_baselines(const Analysis& analysis) {
    FirstSeen kernels;
    for (const Finding& finding : findings_of(analysis)) {
        if (finding.change == nullptr && finding.row->diagnoses.empty() && !finding.row->has_tolerance)
            kernels.index_of(finding.row->kernel);
    }
    if (kernels.names().empty()) return "";
    return fmt::format("{} {} far from the reference already under the baseline.", named(kernels, "kernel"),
                       agreeing(kernels, "is", "are"));
}

std::string about_harmful_flags(const Analysis& analysis) {
    FirstSeen flags;
    FirstSeen kernels;
    for (const Attribution& item : analysis.changes) {
        if (item.from->status != Status::ok || item.to->status != Status::out_of_tolerance) continue;
        flags.index_of(item.flag);
        kernels.index_of(item.to->kernel);
    }
    if (flags.names().empty()) return "";
    return fmt::format("{} {} {} out of tolerance.", named(flags, "flag"), agreeing(flags, "takes", "take"),
                       named(kernels, "kernel"));
}

std::string about_changing_flags(const Analysis& analysis) {
    FirstSeen flags;
    for (const Attribution& item : analysis.changes) flags.index_of(item.flag);
    if (flags.names().empty()) return "";
    const bool all_pass = std::ranges::all_of(analysis.rows, [](const Row* row) {
        return row->is_library() || (row->has_tolerance && row->status == Status::ok);
    });
    return fmt::format("{} {} the results{}.", named(flags, "flag"), agreeing(flags, "changes", "change"),
                       all_pass ? ", within tolerance" : "");
}

std::string about_results(const Analysis& analysis) {
    for (const auto about :
         {about_bugs, about_baselines, about_wrong_baselines, about_harmful_flags, about_changing_flags}) {
        if (std::string headline = about(analysis); !headline.empty()) return headline;
    }
    return verdict_without_findings(analysis);
}

}  // namespace

std::string headline_of(const Analysis& analysis) {
    if (analysis.rows.empty()) return "Nothing has been measured yet.";
    const std::size_t failed = std::ranges::count_if(analysis.rows, &Row::failed);
    if (failed == analysis.rows.size() && analysis.diagnoses.empty()) return "Every row failed.";
    return about_results(analysis) + (failed > 0 ? fmt::format(" {} failed.", count_of(failed, "row")) : "");
}

}  // namespace flagsweep::html
