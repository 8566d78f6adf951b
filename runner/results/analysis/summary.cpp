#include "results/analysis/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "results/analysis/attribution.hpp"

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

Fitness fitness_of(const Row& row, const Row& baseline) {
    if (row.failed()) return Fitness::failed;
    if (row.status == Status::out_of_tolerance) return Fitness::out_of_tolerance;
    if (!baseline.is_library() && row.result_id == baseline.result_id) return Fitness::same_bits;
    return row.is_judged() ? Fitness::within_tolerance : Fitness::differs;
}

auto badness_of(const Row& row, const Row& baseline) {
    return std::tuple(fitness_of(row, baseline), row.tolerance ? row.tolerance->share : 0, distance_of(row));
}

std::optional<double> in_yardsticks(const Row& row, const Row& yardstick) {
    if (!yardstick.difference || !row.difference) return std::nullopt;
    if (!row.differs()) return 0;
    // That one ulp can make a NaN does not excuse a flag that does.
    const double ratio = distance_of(row) / yardstick.difference->rel_l2_err.value_or(0);
    return std::isnan(ratio) ? HUGE_VAL : ratio;
}

struct SummaryInProgress {
    Summary summary;
    std::vector<std::optional<Speedup>> speedups;
    bool is_suspect = false;
    std::string_view last_case;
    std::string_view last_failed_case;

    void add(const Row& row, const Row& baseline) {
        if (std::exchange(last_case, row.case_name) != row.case_name) speedups.push_back(row.speedup);
        is_suspect |= speed_of(row, baseline) == Speed::suspect;
        if (row.status != Status::ok && std::exchange(last_failed_case, row.case_name) != row.case_name)
            ++summary.cases_failed;
        if (summary.worst == nullptr ||
            badness_of(row, baseline) > badness_of(*summary.worst, *summary.worst_baseline)) {
            summary.verdict = fitness_of(row, baseline);
            summary.worst = &row;
            summary.worst_baseline = &baseline;
        }
        summary.same_code &= row.code_id == baseline.code_id;
        summary.worst_error = std::max(summary.worst_error, shown_error(row));
        if (baseline.is_library()) return;
        summary.baseline_error = std::max(summary.baseline_error, shown_error(baseline));
        summary.error_ratio = std::max(summary.error_ratio, error_ratio(row, baseline));
    }
};

using Summaries = std::vector<const Summary*>;

/// The variants that are safe in every kernel among `summaries`, in their first order.
std::vector<Choice> passing_variants(const Summaries& summaries) {
    std::set<std::string_view> all_kernels;
    std::map<std::string_view, Summaries> passed;
    Rows in_order;
    for (const Summary* summary : summaries) {
        const Row& row = *summary->first;
        all_kernels.insert(row.kernel);
        if (!summary->is_safe()) continue;
        if (passed[row.variant].empty()) in_order.push_back(&row);
        passed[row.variant].push_back(summary);
    }
    std::vector<Choice> passing;
    for (const Row* row : in_order) {
        const Summaries& kernels = passed[row->variant];
        if (kernels.size() < all_kernels.size()) continue;
        std::vector<std::optional<Speedup>> speedups(kernels.size());
        std::ranges::transform(kernels, speedups.begin(), &Summary::speedup);
        const std::optional<Speedup> speedup = geometric_mean(speedups);
        const bool is_suspect = std::ranges::count(kernels, Speed::suspect, &Summary::speed) > 0;
        passing.push_back({.variant = row, .speedup = speedup, .speed = judge_speed(speedup, is_suspect)});
    }
    return passing;
}

bool is_well_timed(const Choice& choice) {
    return choice.speed != Speed::unknown && choice.speed != Speed::suspect;
}

bool beats(const Choice& challenger, const Choice& holder) {
    if (!is_well_timed(holder)) return challenger.speed == Speed::faster;
    return is_well_timed(challenger) && challenger.speedup->low > holder.speedup->high;
}

Choice choose_among(const Summaries& summaries, std::string kernel) {
    const std::vector<Choice> passing = passing_variants(summaries);
    Choice best;
    for (const Choice& choice : passing) {
        if (best.variant == nullptr || beats(choice, best)) best = choice;
    }
    for (const Choice& other : passing) {
        if (other.variant == best.variant) continue;
        if (other.speed == Speed::suspect) ++best.suspect;
        if (is_well_timed(best) && is_well_timed(other) && !beats(best, other)) ++best.tied;
    }
    best.kernel = std::move(kernel);
    return best;
}

}  // namespace

std::string_view to_string(Fitness fitness) {
    constexpr std::array names{"same_bits", "within_tolerance", "differs", "out_of_tolerance", "failed"};
    return names.at(static_cast<std::size_t>(fitness));
}

std::vector<Summary> summarise(const std::vector<Rows>& outputs) {
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
    std::vector<SummaryInProgress> all;
    for (const Rows& output_rows : outputs) {
        const auto yardstick = std::ranges::find_if(output_rows, &Row::is_yardstick);
        for (const Row* row : output_rows) {
            const auto [place, is_new] = places.try_emplace({row->kernel, row->variant}, all.size());
            if (is_new) all.push_back({.summary = {.first = row}});
            SummaryInProgress& entry = all[place->second];
            entry.add(*row, *output_rows.front());
            std::optional<double>& most = entry.summary.yardsticks;
            const auto own = yardstick != output_rows.end() ? in_yardsticks(*row, **yardstick) : std::nullopt;
            most = own && (is_new || most) ? std::max(most, own) : std::nullopt;
        }
    }
    std::map<std::string_view, std::size_t> cases_of_kernel;
    for (const SummaryInProgress& entry : all) {
        std::size_t& cases = cases_of_kernel[entry.summary.first->kernel];
        cases = std::max(cases, entry.speedups.size());
    }
    std::vector<Summary> summaries;
    for (SummaryInProgress& entry : all) {
        entry.summary.cases = entry.speedups.size();
        entry.summary.is_partial = entry.summary.cases < cases_of_kernel[entry.summary.first->kernel];
        entry.summary.speedup = geometric_mean(entry.speedups);
        entry.summary.speed = judge_speed(entry.summary.speedup, entry.is_suspect);
        summaries.push_back(entry.summary);
    }
    return summaries;
}

std::vector<Choice> fastest_safe(const std::vector<Summary>& summaries) {
    Summaries all;
    std::vector<Summaries> by_kernel;
    std::map<std::string_view, std::size_t> places;
    for (const Summary& summary : summaries) {
        if (summary.first->is_library()) continue;
        const auto [place, is_new] = places.try_emplace(summary.first->kernel, by_kernel.size());
        if (is_new) by_kernel.emplace_back();
        by_kernel[place->second].push_back(&summary);
        all.push_back(&summary);
    }
    std::vector<Choice> choices;
    choices.reserve(by_kernel.size() + 1);
    for (const Summaries& kernel : by_kernel)
        choices.push_back(choose_among(kernel, kernel.front()->first->kernel));
    if (by_kernel.size() > 1) choices.push_back(choose_among(all, ""));
    return choices;
}

}  // namespace flagsweep
