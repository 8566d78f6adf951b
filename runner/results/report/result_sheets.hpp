#pragma once

#include <string>
#include <vector>

#include "model/row.hpp"
#include "results/report/table.hpp"

namespace flagsweep {

/// The columns of results.csv that every run has.
const std::vector<Column<const Row*>>& result_columns();
const Column<const Row*>& result_column(std::string_view key);

/// One of those columns in another table, whose items point to a row.
template <typename Item>
Column<Item> result_column(std::string_view key, const Row* Item::*row) {
    const Column<const Row*>& column = result_column(key);
    return {column.heading, [row, &column](const Item& item) { return column.value(item.*row); }};
}

/// `rows` must outlive these sheets.
Sheet results_sheet(const Rows& rows);
Sheet error_matrix(const Rows& rows, const std::string& metric);
Sheet throughput_matrix(const Rows& rows);

/// What `--metric` may name.
std::vector<std::string> matrix_metrics();

struct Throughput {
    std::optional<double> value;
    std::string_view unit;
};

/// In the best unit that the case allows. Higher is always faster.
Throughput throughput_of(const Row& row);

}  // namespace flagsweep
