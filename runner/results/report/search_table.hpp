#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "results/report/csv.hpp"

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
    std::string config;
    std::string summary;
};

Sheet search_sheet(const std::vector<SearchLine>& lines);

std::filesystem::path search_table_path(const std::filesystem::path& folder);

/// None without the file. Throws InputError.
std::vector<SearchLine> read_searches(const std::filesystem::path& folder);

/// Puts `lines` first, and keeps the file's lines of other searches. Throws InputError and MachineError.
void store_searches(const std::filesystem::path& folder, std::vector<SearchLine> lines, CsvDialect dialect);

/// Beside a search's config, where it had one or two inputs: the worst that it met in each cell of a grid.
struct MapCell {
    double x = 0;  // where the cell begins
    std::optional<double> y;
    std::optional<double> worst;
    std::string harm;
};

inline constexpr const char* search_map_name = "map.csv";

Sheet search_map_sheet(const std::vector<MapCell>& cells);

}  // namespace flagsweep
