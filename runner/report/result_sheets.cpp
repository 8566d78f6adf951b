#include "report/result_sheets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

namespace flagsweep {
namespace {

using RowColumn = Column<const Row*>;

/// A member of the row, or a member of one of its optional parts.
template <typename T>
RowColumn row_column(std::string key, T Row::*member) {
    return {std::move(key), [member](const Row* row) { return cell_of(row->*member); }};
}

template <typename Part, typename T>
RowColumn row_column(std::string key, std::optional<Part> Row::*part, T Part::*member) {
    return {std::move(key),
            [part, member](const Row* row) { return row->*part ? cell_of(*(row->*part).*member) : Cell{}; }};
}

template <typename T>
RowColumn worst_column(std::string key, T WorstElement::*member) {
    return {std::move(key), [member](const Row* row) {
                return row->error && row->error->worst ? cell_of(*row->error->worst.*member) : Cell{};
            }};
}

/// Billions a second.
std::optional<double> rate_of(const Row& row, std::optional<double> amount) {
    if (!row.timing || !amount) return std::nullopt;
    return *amount / row.timing->median_us / 1e3;
}

std::vector<RowColumn> fixed_columns() {
    std::vector<RowColumn> columns{
        row_column("kernel", &Row::kernel),   row_column("case", &Row::case_name),
        row_column("output", &Row::output),   {"kind", [](const Row* row) { return cell_of(row->kind()); }},
        row_column("variant", &Row::variant),
    };
    for (const MathFlag& flag : math_flags)
        columns.push_back(row_column(std::string(flag.column), &Row::flags, flag.member));
    columns.insert(
        columns.end(),
        {
            row_column("compile_with", &Row::compile_with),
            row_column("backend", &Row::backend),
            row_column("device", &Row::device),
            {"status", [](const Row* row) { return cell_of(to_string(row->status)); }},
            row_column("message", &Row::message),
            row_column("code_id", &Row::code_id),
            row_column("result_id", &Row::result_id),
            row_column("deterministic", &Row::deterministic),
            row_column("reference", &Row::reference),
            row_column("rel_l2_err", &Row::error, &ErrorStatistics::rel_l2_err),
            row_column("max_abs_err", &Row::error, &ErrorStatistics::max_abs_err),
            row_column("max_rel_err", &Row::error, &ErrorStatistics::max_rel_err),
            row_column("max_ulp", &Row::error, &ErrorStatistics::max_ulp),
            row_column("mean_ulp", &Row::error, &ErrorStatistics::mean_ulp),
            worst_column("worst_index", &WorstElement::index),
            worst_column("worst_value", &WorstElement::value),
            worst_column("worst_reference", &WorstElement::reference),
            row_column("nonfinite_mismatches", &Row::error, &ErrorStatistics::nonfinite_mismatches),
            row_column("diff_count", &Row::difference, &Difference::count),
            row_column("diff_max_ulp", &Row::difference, &Difference::max_ulp),
            row_column("time_us", &Row::timing, &Timing::median_us),
            row_column("time_noise", &Row::timing, &Timing::noise),
            row_column("samples", &Row::timing, &Timing::samples),
            {"gflops", [](const Row* row) { return cell_of(rate_of(*row, row->flops)); }},
            {"gbytes_per_s", [](const Row* row) { return cell_of(rate_of(*row, row->bytes)); }},
            row_column("speedup", &Row::speedup, &Speedup::ratio),
            row_column("speedup_low", &Row::speedup, &Speedup::low),
            row_column("speedup_high", &Row::speedup, &Speedup::high),
            row_column("measured_as", &Row::measured_as),
            row_column("registers", &Row::resources, &Resources::registers),
            row_column("shared_bytes", &Row::resources, &Resources::shared_bytes),
            row_column("local_bytes", &Row::resources, &Resources::local_bytes),
            row_column("instructions", &Row::instructions),
        });
    return columns;
}

/// Numbers names in the order in which they first appear.
class FirstSeen {
public:
    std::size_t index_of(const std::string& name) {
        const auto [entry, is_new] = indices_.try_emplace(name, names_.size());
        if (is_new) names_.push_back(name);
        return entry->second;
    }
    const std::vector<std::string>& names() const { return names_; }

private:
    std::unordered_map<std::string, std::size_t> indices_;
    std::vector<std::string> names_;
};

/// Variants and then libraries down the first column; `heading` names a row's column.
Sheet matrix_of(const Rows& rows, const std::function<std::string(const Row&)>& heading,
                const std::function<std::optional<double>(const Row&)>& value) {
    FirstSeen labels;
    FirstSeen headings;
    headings.index_of("variant");
    for (const Row* row : rows) {
        if (!row->is_library()) labels.index_of(row->variant);
    }
    std::map<std::pair<std::size_t, std::size_t>, Cell> cells;
    for (const Row* row : rows)
        cells[{labels.index_of(row->variant), headings.index_of(heading(*row))}] = cell_of(value(*row));
    return {headings.names(), labels.names().size(),
            [cells = std::move(cells), names = labels.names()](std::size_t line, std::size_t column) {
                if (column == 0) return Cell(names[line]);
                const auto found = cells.find({line, column});
                return found == cells.end() ? Cell{} : found->second;
            }};
}

}  // namespace

Sheet results_sheet(const Rows& rows) {
    std::vector<RowColumn> columns = fixed_columns();
    FirstSeen axes;
    for (const std::string_view prefix : {"param.", "define.", "init.", "flag."}) {
        for (const Row* row : rows) {
            for (const auto& axis : row->axes) {
                if (axis.first.starts_with(prefix)) axes.index_of(axis.first);
            }
        }
    }
    for (const std::string& axis : axes.names()) {
        columns.push_back({axis, [axis](const Row* row) {
                               const auto found =
                                   std::ranges::find(row->axes, axis, &NamedTexts::value_type::first);
                               return found == row->axes.end() ? Cell{} : Cell(found->second);
                           }});
    }
    return sheet_of(std::move(columns), rows);
}

std::vector<std::string> matrix_metrics() {
    std::vector<std::string> metrics = error_columns();
    metrics.insert(metrics.end(), difference_columns().begin(), difference_columns().end());
    return metrics;
}

Throughput throughput_of(const Row& row) {
    if (row.flops) return {rate_of(row, row.flops), "GFLOP/s"};
    if (row.bytes) return {rate_of(row, row.bytes), "GB/s"};
    return {rate_of(row, 1e9), "runs/s"};
}

Sheet error_matrix(const Rows& rows, const std::string& metric) {
    return matrix_of(
        rows, [&](const Row& row) { return fmt::format("{}: {} [{}]", row.case_name, row.output, metric); },
        [&](const Row& row) { return shown_error(row, metric); });
}

Sheet throughput_matrix(const Rows& rows) {
    return matrix_of(
        rows, [](const Row& row) { return fmt::format("{} [{}]", row.case_name, throughput_of(row).unit); },
        [](const Row& row) { return throughput_of(row).value; });
}

}  // namespace flagsweep
