#include "results/report/html/marks.hpp"

#include <fmt/format.h>

#include <memory>
#include <unordered_map>

#include "results/analysis/trade_offs.hpp"
#include "results/analysis/wording.hpp"
#include "results/report/html/small_sheet.hpp"
#include "results/report/result_sheets.hpp"

namespace flagsweep::html {
namespace {

/// A row's standing among the rows of its output.
struct Standing {
    const Row* baseline = nullptr;
    std::size_t output_index = 0;
    std::string_view trade_off_metric;
    std::optional<std::size_t> trade_off_rank;
    /// Only in the row that stands for a distinct result.
    std::optional<std::size_t> variants_with_result;
};

using Standings = std::unordered_map<const Row*, Standing>;

Standings standings_in(const Analysis& analysis) {
    Standings standings(analysis.rows.size());
    for (std::size_t index = 0; index < analysis.outputs.size(); ++index) {
        const Rows& rows = analysis.outputs[index];
        const Standing common{rows.front(), index, trade_off_metric(rows)};
        for (const Row* row : rows) standings.emplace(row, common);
        std::size_t rank = 0;
        for (const Row* row : best_trade_offs(rows)) standings[row].trade_off_rank = ++rank;
    }
    for (const DistinctResult& result : analysis.distinct_results)
        standings[result.simplest].variants_with_result = result.variants;
    return standings;
}

/// One a line: those in effect that are not the compiler's defaults.
std::string settings_of(const Row& row) {
    constexpr std::string_view further = "flag.";
    std::string lines;
    for (const MathFlag& flag : math_flags) {
        const bool usual = MathFlags{}.*flag.member;
        if (row.flags && *row.flags.*flag.member != usual)
            lines.append(flag.column).append(usual ? "=false\n" : "=true\n");
    }
    for (const auto& [axis, value] : row.axes) {
        if (axis.starts_with(further)) lines += fmt::format("{}={}\n", axis.substr(further.size()), value);
    }
    if (!lines.empty()) lines.pop_back();
    return lines;
}

struct MarkedRow : Standing {
    const Row* row = nullptr;

    bool is_baseline() const { return row == baseline && !row->is_library(); }
    Speed speed() const { return speed_of(*row, *baseline); }

    std::optional<double> error_over_baselines() const {
        return baseline->is_library() ? std::nullopt : error_ratio(*row, *baseline);
    }

    std::string suspicion() const {
        std::string own = row->conditions.warning();
        if (!own.empty() || speed() != Speed::suspect) return own;
        return "the baseline's: " + baseline->conditions.warning();
    }

    /// Once for each distinct result. Where results vary from run to run, the baseline's stands for them all.
    std::string ulp_histogram() const {
        const bool is_shown = variants_with_result || row == baseline || row->is_library();
        return is_shown && row->error ? fmt::to_string(fmt::join(row->error->ulp_histogram, " ")) : "";
    }
};

Sheet result_marks(const Rows& rows, const Standings& standings) {
    std::vector<MarkedRow> marked;
    marked.reserve(rows.size());
    for (const Row* row : rows) marked.push_back({standings.at(row), row});
    using M = MarkedRow;
    std::vector<Column<M>> columns{
        {{"output_index"}, &M::output_index},
        {{"is_baseline"}, &M::is_baseline},
        {{"failed"}, &M::row, &Row::failed},
        {{"settings"}, &M::row, &settings_of},
        {{"error_ratio"}, &M::error_over_baselines},
        {{"speed"}, &M::speed},
        {{"suspect"}, &M::suspicion},
        {{"trade_off_metric"}, &M::trade_off_metric},
        {{"trade_off_rank"}, &M::trade_off_rank},
        {{"variants_with_result"}, &M::variants_with_result},
        {{"ulp_histogram"}, &M::ulp_histogram},
    };
    // Filled only where the error matrix shows something other than the column's own value.
    for (const std::string& metric : error_columns()) {
        columns.emplace_back(Heading{"shown." + metric}, &M::row, [metric](const Row& row) {
            const std::optional<double> shown = shown_error(row, metric);
            return shown == metric_of(row, metric) ? std::nullopt : shown;
        });
    }
    return sheet_owning("result_marks", std::move(columns), std::move(marked));
}

Sheet attribution_marks(const Analysis& analysis, const std::shared_ptr<const Standings>& standings) {
    using A = Attribution;
    const auto output_index = [standings](const A& item) {
        return standings->at(item.baseline).output_index;
    };
    return sheet_of<A>("attribution_marks", 0,
                       {{{"output_index"}, output_index}, {{"meaning"}, &A::flag, &meaning_of}},
                       analysis.attributions);
}

Sheet diagnosis_marks(const Analysis& analysis) {
    using D = RowDiagnosis;
    return sheet_of<D>("diagnosis_marks", 0,
                       {{{"meaning"}, &D::diagnosis, &Diagnosis::cause, &meaning_of},
                        {{"is_bug"}, &D::diagnosis, &Diagnosis::is_bug}},
                       analysis.diagnoses);
}

Sheet metric_names() {
    Lines lines;
    for (const std::string& metric : matrix_metrics()) lines.push_back({metric});
    return small_sheet("metrics", {"metric"}, std::move(lines));
}

/// The upper end of a bin of ErrorStatistics::ulp_histogram: "½", "512", "4Ki".
std::string bin_limit(std::size_t bin) {
    if (bin < 2) return bin == 0 ? "0" : "½";
    constexpr std::array units{"", "Ki", "Mi", "Gi"};
    return fmt::format("{}{}", 1 << (bin - 2) % 10, units.at((bin - 2) / 10));
}

Sheet ulp_bin_names() {
    Lines lines{{bin_limit(0), std::string("exact"), true}};
    for (std::size_t bin = 1; bin + 1 < ulp_bins; ++bin)
        lines.push_back(
            {bin_limit(bin), fmt::format("{} to {} ulp", bin_limit(bin - 1), bin_limit(bin)), bin == 1});
    lines.push_back({std::string("more"), fmt::format("over {} ulp", bin_limit(ulp_bins - 2)), false});
    return small_sheet("ulp_bins", {"label", "range", "is_correctly_rounded"}, std::move(lines));
}

}  // namespace

std::vector<Sheet> mark_sheets(const Analysis& analysis) {
    const auto standings = std::make_shared<const Standings>(standings_in(analysis));
    return {result_marks(analysis.rows, *standings), attribution_marks(analysis, standings),
            diagnosis_marks(analysis), metric_names(), ulp_bin_names()};
}

}  // namespace flagsweep::html
