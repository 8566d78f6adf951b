#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/row.hpp"

namespace flagsweep {

/// A number that a spreadsheet may have rounded: the measured one lies within `slack` of it.
struct Figure {
    double value = 0;
    double slack = 0;

    double least() const { return value > slack ? value - slack : 0; }
    double most() const { return value + slack; }
};

/// What a comparison needs of a row. What was not measured, or whose column was removed, is empty.
struct SnapshotRow {
    std::string kernel;
    std::string case_name;
    std::string output;
    std::string variant;
    std::string backend;
    std::string device;
    std::optional<Status> status;
    std::string message;
    std::string code_id;
    std::string result_id;
    std::optional<bool> deterministic;
    std::optional<Figure> error;  // as shown_error gives it
    std::optional<Figure> time_us;
    std::optional<Figure> time_noise;
    std::optional<double> samples;
    std::string timing_warning;
};

/// One run, from its journal or from a saved results.csv.
struct Snapshot {
    std::string name;                     // as the user gave it
    std::string metric = default_metric;  // the column behind the rows' `error`
    std::vector<SnapshotRow> rows;
    NamedTexts environment;
    /// Only a journal has these, and all of the environment.
    std::optional<std::string> config_text;
    std::size_t pending = 0;
    std::vector<int> damaged_lines;
    /// The columns of results.csv that a comparison reads and the file lacks.
    std::vector<std::string> lacking;

    bool lacks(std::string_view column) const { return std::ranges::count(lacking, column) > 0; }
};

}  // namespace flagsweep
