#include "results/analysis/trade_offs.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "results/analysis/speed.hpp"

namespace flagsweep {

std::string_view trade_off_metric(const Rows& output_rows) {
    const bool has_reference =
        std::ranges::any_of(output_rows, [](const Row* row) { return shown_error(*row).has_value(); });
    return has_reference ? default_metric : "diff_max_ulp";
}

Rows best_trade_offs(const Rows& output_rows) {
    const Row* baseline = output_rows.front();
    const std::string_view metric = trade_off_metric(output_rows);
    std::vector<std::pair<double, const Row*>> candidates;
    for (const Row* row : output_rows) {
        const std::optional<double> error = shown_error(*row, metric);
        const Speed speed = speed_of(*row, *baseline);
        const bool is_well_timed = row->timing && speed != Speed::unknown && speed != Speed::suspect;
        if (!row->is_library() && is_well_timed && error && std::isfinite(*error))
            candidates.emplace_back(*error, row);
    }
    std::ranges::stable_sort(candidates, {}, [&](const auto& candidate) {
        return std::tuple(candidate.first, candidate.second != baseline, candidate.second->variant.size());
    });
    Rows best;
    for (const auto& [error, row] : candidates) {
        if (!best.empty() && row->speedup->low <= best.back()->speedup->high) continue;
        if (!best.empty() && shown_error(*best.back(), metric) == error) best.pop_back();
        best.push_back(row);
    }
    return best;
}

}  // namespace flagsweep
