#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/first_seen.hpp"
#include "results/report/result_sheets.hpp"

namespace flagsweep {
namespace {

/// Variants and then libraries down the first column.
class Matrix {
public:
    /// `heading_of` names a row's column.
    Matrix(const Rows& rows, const std::function<std::string(const Row&)>& heading_of) {
        headings_.index_of("variant");
        for (const Row* row : rows) {
            if (!row->is_library()) labels_.index_of(row->variant);
        }
        for (const Row* row : rows) {
            const std::size_t column = headings_.index_of(heading_of(*row));
            if (column == columns_.size()) columns_.push_back({.baseline = row});
            columns_[column].rows[labels_.index_of(row->variant)] = row;
        }
    }

    const std::vector<std::string>& labels() const { return labels_.names(); }
    const std::vector<std::string>& headings() const { return headings_.names(); }
    const Row& baseline(std::size_t column) const { return *columns_[column].baseline; }

    /// Null where the case did not run that variant.
    const Row* at(std::size_t line, std::size_t column) const {
        const auto found = columns_[column].rows.find(line);
        return found == columns_[column].rows.end() ? nullptr : found->second;
    }

private:
    struct RowsByLine {
        const Row* baseline = nullptr;
        std::unordered_map<std::size_t, const Row*> rows;
    };

    FirstSeen labels_;
    FirstSeen headings_;
    std::vector<RowsByLine> columns_ = std::vector<RowsByLine>(1);  // the labels' column has no rows
};

Sheet matrix_sheet(std::string name, const std::shared_ptr<const Matrix>& matrix, const Heading& cells,
                   const std::function<std::optional<double>(const Row&)>& value) {
    Sheet sheet{.name = std::move(name),
                .columns = {result_column("variant").heading},
                .key_columns = 1,
                .rows = matrix->labels().size()};
    for (std::size_t column = 1; column < matrix->headings().size(); ++column)
        sheet.columns.push_back(
            {matrix->headings()[column], cells.kind, cells.meaning, value(matrix->baseline(column))});
    sheet.cell = [matrix, value](std::size_t line, std::size_t column) {
        return column == 0 ? Cell(matrix->labels()[line]) : cell_of(matrix->at(line, column), value);
    };
    return sheet;
}

}  // namespace

Sheet error_matrix(const Rows& rows, const std::string& metric) {
    const auto matrix = std::make_shared<const Matrix>(
        rows, [&](const Row& row) { return fmt::format("{}: {} [{}]", row.case_name, row.output, metric); });
    Sheet sheet = matrix_sheet("error_matrix", matrix, result_column(metric).heading,
                               [metric](const Row& row) { return shown_error(row, metric); });
    sheet.shading = Shading::lower_is_better;
    return sheet;
}

Sheet throughput_matrix(const Rows& rows) {
    const auto matrix = std::make_shared<const Matrix>(
        rows, [](const Row& row) { return fmt::format("{} [{}]", row.case_name, throughput_of(row).unit); });
    const Heading cells{.kind = ColumnKind::quantity,
                        .meaning = "GFLOP/s, or GB/s where only `bytes` is known, or else runs a second."};
    Sheet sheet = matrix_sheet("throughput_matrix", matrix, cells,
                               [](const Row& row) { return throughput_of(row).value; });
    sheet.shading = Shading::higher_is_better;
    sheet.is_suspect = [matrix](std::size_t line, std::size_t column) {
        const Row* row = matrix->at(line, column);
        return row != nullptr && !row->conditions.warning().empty();
    };
    if (std::ranges::all_of(rows, [](const Row* row) { return row->conditions.warning().empty(); }))
        return sheet;
    // CSV has no italics, and a mark in the cell would make text of the number.
    sheet.columns.push_back(
        {"suspect_timings", ColumnKind::prose, "The cases whose timing is suspect, and why."});
    sheet.cell = [matrix, number = std::move(sheet.cell)](std::size_t line, std::size_t column) -> Cell {
        if (column < matrix->headings().size()) return number(line, column);
        std::vector<std::string> suspects;
        for (column = 1; column < matrix->headings().size(); ++column) {
            const Row* row = matrix->at(line, column);
            if (row != nullptr && !row->conditions.warning().empty())
                suspects.push_back(fmt::format("{} ({})", row->case_name, row->conditions.warning()));
        }
        return fmt::to_string(fmt::join(suspects, "; "));
    };
    return sheet;
}

}  // namespace flagsweep
