#pragma once

#include <string>
#include <vector>

#include "model/row.hpp"
#include "report/table.hpp"

namespace flagsweep {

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
