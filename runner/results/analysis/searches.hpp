#pragma once

#include <optional>
#include <string>
#include <vector>

namespace flagsweep {

/// A line of search.csv: one search, of one program.
struct SearchLine {
    std::string kernel;
    std::string case_name;
    std::string variant;
    std::string outputs;
    std::string metric;
    std::string status;
    std::optional<double> worst;
    std::string harm;
    std::string misses;
    std::string element;
    std::string value;
    std::string baseline_value;
    std::string true_value;
    std::string inputs;
    std::string inputs_hex;
    std::optional<double> largest_finite;
    std::optional<double> largest_abs;
    std::string largest_abs_inputs;
    std::optional<double> as_bad;
    std::optional<double> sampled;
    std::optional<double> tries;
    std::string seed;
    std::string ranges;
    std::string same_code;
    std::string backend;
    std::string code_id;
    std::string baseline_code_id;
    std::string config_id;
    std::string config;
    std::string summary;
    /// In no column: why it does not hold for the folder's run. Empty if it does.
    std::string stale;
};

/// What `flagsweep search` left in a run's folder.
struct Searches {
    std::vector<SearchLine> lines;
    std::string problem;  // why search.csv cannot be read
};

}  // namespace flagsweep
