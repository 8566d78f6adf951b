#include "model/row.hpp"

#include <limits>

namespace flagsweep {

std::vector<Rows> rows_by_output(const Rows& rows) {
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
    std::vector<Rows> groups;
    for (const Row* row : rows) {
        const auto [place, is_new] = places.try_emplace({row->case_name, row->output}, groups.size());
        if (is_new) groups.emplace_back();
        groups[place->second].push_back(row);
    }
    return groups;
}

const std::vector<std::string>& error_columns() {
    static const std::vector<std::string> names{"rel_l2_err", "max_abs_err", "max_rel_err",
                                                "max_ulp",    "mean_ulp",    "nonfinite_mismatches"};
    return names;
}

const std::vector<std::string>& difference_columns() {
    static const std::vector<std::string> names{"diff_count", "diff_max_ulp", "diff_rel_l2_err",
                                                "diff_max_abs_err"};
    return names;
}

std::optional<double> metric_of(const Row& row, std::string_view column) {
    if (row.difference && column == "diff_count") return static_cast<double>(row.difference->count);
    if (row.difference && column == "diff_max_ulp") return row.difference->max_ulp;
    if (row.difference && column == "diff_rel_l2_err") return row.difference->rel_l2_err;
    if (row.difference && column == "diff_max_abs_err") return row.difference->max_abs_err;
    if (!row.error) return std::nullopt;
    if (column == "rel_l2_err") return row.error->rel_l2_err;
    if (column == "max_abs_err") return row.error->max_abs_err;
    if (column == "max_rel_err") return row.error->max_rel_err;
    if (column == "max_ulp") return row.error->max_ulp;
    if (column == "mean_ulp") return row.error->mean_ulp;
    if (column == "nonfinite_mismatches") return static_cast<double>(row.error->nonfinite_mismatches);
    return std::nullopt;
}

std::uint64_t nonfinite_mismatches_in(const Row& row, std::string_view metric) {
    if (metric.starts_with("diff_")) return row.difference ? row.difference->nonfinite_mismatches : 0;
    return row.error ? row.error->nonfinite_mismatches : 0;
}

std::optional<double> shown_error(const Row& row, std::string_view metric) {
    const bool is_count = metric == "diff_count" || metric == "nonfinite_mismatches";
    if (!is_count && nonfinite_mismatches_in(row, metric) > 0) return std::numeric_limits<double>::infinity();
    return metric_of(row, metric);
}

std::optional<double> error_ratio(const Row& row, const Row& other) {
    const auto error = shown_error(row);
    const auto other_error = shown_error(other);
    if (!error || !other_error) return std::nullopt;
    return error == other_error ? 1 : *error / *other_error;
}

}  // namespace flagsweep
