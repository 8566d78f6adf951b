#include "analysis/summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace flagsweep {
namespace {

/// The ends of the intervals are averaged too, which errs on the wide side.
std::optional<Speedup> geometric_mean(const std::vector<std::optional<Speedup>>& speedups) {
    const auto mean = [&](const auto& part) -> std::optional<double> {
        double logs = 0;
        for (const auto& speedup : speedups) {
            const std::optional<double> value =
                speedup ? std::optional<double>(*speedup.*part) : std::nullopt;
            if (!value) return std::nullopt;
            logs += std::log(*value);
        }
        return speedups.size() == 1 ? *speedups.front().*part
                                    : std::exp(logs / static_cast<double>(speedups.size()));
    };
    const auto ratio = mean(&Speedup::ratio);
    if (!ratio) return std::nullopt;
    return Speedup{*ratio, mean(&Speedup::low), mean(&Speedup::high)};
}

struct SummaryInProgress {
    Summary summary;
    std::vector<std::optional<Speedup>> speedups;
    std::string_view last_case;
    std::string_view last_failed_case;

    void add(const Row& row, const Row& baseline) {
        if (std::exchange(last_case, row.case_name) != row.case_name) speedups.push_back(row.speedup);
        if (row.status != Status::ok && std::exchange(last_failed_case, row.case_name) != row.case_name)
            ++summary.cases_failed;
        summary.worst_error = std::max(summary.worst_error, shown_error(row));
        if (baseline.is_library()) return;
        summary.baseline_error = std::max(summary.baseline_error, shown_error(baseline));
        summary.error_ratio = std::max(summary.error_ratio, error_ratio(row, baseline));
    }
};

bool surely_faster(const std::optional<Speedup>& challenger, const std::optional<Speedup>& holder) {
    return challenger && holder && challenger->low && holder->high && *challenger->low > *holder->high;
}

}  // namespace

std::vector<Summary> summarise(const Rows& rows) {
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
    std::vector<SummaryInProgress> all;
    for (const Rows& output_rows : rows_by_output(rows)) {
        for (const Row* row : output_rows) {
            const auto [place, is_new] = places.try_emplace({row->kernel, row->variant}, all.size());
            if (is_new) all.push_back({.summary = {.first = row}});
            all[place->second].add(*row, *output_rows.front());
        }
    }
    std::vector<Summary> summaries;
    for (SummaryInProgress& entry : all) {
        entry.summary.cases = entry.speedups.size();
        entry.summary.speedup = geometric_mean(entry.speedups);
        summaries.push_back(entry.summary);
    }
    return summaries;
}

std::string_view speed_verdict(const std::optional<Speedup>& speedup) {
    if (!speedup || !speedup->low) return "";
    if (speedup->low > 1) return "faster";
    return speedup->high < 1 ? "slower" : "tie";
}

std::optional<Choice> fastest_within_tolerance(const std::vector<Summary>& summaries) {
    std::map<std::string_view, std::size_t> cases_of_kernel;
    for (const Summary& summary : summaries) {
        if (!summary.first->is_library())
            cases_of_kernel[summary.first->kernel] =
                std::max(cases_of_kernel[summary.first->kernel], summary.cases);
    }
    std::map<std::string_view, std::vector<std::optional<Speedup>>> passed;
    Rows in_order;
    for (const Summary& summary : summaries) {
        const Row& row = *summary.first;
        if (row.is_library() || summary.cases_failed > 0 || summary.cases < cases_of_kernel[row.kernel])
            continue;
        if (passed[row.variant].empty()) in_order.push_back(&row);
        passed[row.variant].push_back(summary.speedup);
    }
    std::optional<Choice> best;
    for (const Row* row : in_order) {
        if (passed[row->variant].size() < cases_of_kernel.size()) continue;
        const Choice choice{row, geometric_mean(passed[row->variant])};
        if (!best || surely_faster(choice.speedup, best->speedup)) best = choice;
    }
    return best;
}

}  // namespace flagsweep
