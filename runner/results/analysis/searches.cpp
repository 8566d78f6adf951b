#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/first_seen.hpp"
#include "base/text.hpp"
#include "results/analysis/statements.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t searches_told_in_full = 3;

bool found_something(const SearchLine& line) { return line.status == "failed" || line.harm != "none"; }

/// Without a tolerance, a variant is safe only while it gives the baseline's bits.
bool refutes(const SearchLine& line, const Summary& summary) {
    if (!line.stale.empty() || line.status == "unrepeatable") return false;
    return !line.misses.empty() || (line.metric.starts_with("diff_") && !line.harm.empty() &&
                                    line.harm != "none" && !summary.worst->is_judged());
}

/// Whether the line is of this variant, or of another with its program.
bool is_about(const SearchLine& line, const Summary& summary) {
    return line.variant == summary.first->variant ||
           (!line.code_id.empty() && line.code_id == summary.first->code_id) ||
           (", " + line.same_code + ", ").find(", " + summary.first->variant + ", ") != std::string::npos;
}

}  // namespace

std::vector<std::string> hurt_elsewhere(const KernelView& kernel) {
    std::vector<std::string> labels;
    for (const Summary* summary : kernel.variants) {
        if (!summary->is_safe() || summary->same_code) continue;
        if (std::ranges::any_of(kernel.searches, [&](const SearchLine* line) {
                return is_about(*line, *summary) && refutes(*line, *summary);
            }))
            labels.push_back(summary->first->variant);
    }
    return labels;
}

std::vector<Statement> searches_on(const KernelView& kernel, bool calls_flags_safe) {
    std::vector<const SearchLine*> current;
    std::ranges::copy_if(kernel.searches, std::back_inserter(current), [](const SearchLine* line) {
        return line->stale.empty() && line->status != "same_code";
    });
    const auto is_unsearched = [&](const Summary* summary) {
        return !summary->same_code && std::ranges::none_of(current, [&](const SearchLine* line) {
            return is_about(*line, *summary);
        });
    };
    std::vector<Statement> statements;
    if (calls_flags_safe && std::ranges::any_of(std::span(kernel.variants).subspan(1), &Summary::is_safe) &&
        std::ranges::any_of(kernel.variants, is_unsearched))
        statements.push_back(
            {Topic::to_search, "Other inputs may fare worse; flagsweep search looks for them."});
    if (const auto hurt = hurt_elsewhere(kernel); !hurt.empty())
        statements.push_back(
            {Topic::hurt_elsewhere, fmt::format("A search found inputs in range on which {} {} not safe.",
                                                listed(hurt), hurt.size() > 1 ? "are" : "is")});
    std::ranges::stable_sort(current, std::greater(), [](const SearchLine* line) {
        return std::pair(!line->misses.empty(), found_something(*line));
    });
    const std::size_t told = std::min(current.size(), searches_told_in_full);
    for (std::size_t index = 0; index < told; ++index) {
        const SearchLine& line = *current[index];
        statements.push_back(
            {Topic::searched,
             fmt::format("Search of {}{}: {}", line.variant,
                         line.case_name == line.kernel ? "" : " in " + line.case_name, line.summary)});
    }
    if (current.size() > told)
        statements.push_back({Topic::searched, fmt::format("search.csv has {}.",
                                                           count_of(current.size() - told, "more result"))});
    if (const auto stale = std::ranges::count_if(kernel.searches,
                                                 [](const SearchLine* line) { return !line->stale.empty(); });
        stale > 0)
        statements.push_back(
            {Topic::searched,
             fmt::format("search.csv has {} for other code, cases or configs.", count_of(stale, "result"))});
    return statements;
}

std::string headline_on_searches(const std::vector<SearchLine>& lines) {
    FirstSeen kernels;
    for (const SearchLine& line : lines)
        if (line.stale.empty()) kernels.index_of(line.kernel);
    return kernels.names().empty()
               ? ""
               : fmt::format("The worst inputs found for {}.", listed(kernels.names(), 3));
}

}  // namespace flagsweep
