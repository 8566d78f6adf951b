#pragma once

#include <filesystem>

#include "results/analysis/analysis.hpp"
#include "results/journal/records.hpp"
#include "results/report/csv.hpp"

namespace flagsweep {

Sheet search_sheet(const std::vector<SearchLine>& lines);

std::filesystem::path search_table_path(const std::filesystem::path& folder);

/// Puts `lines` first, and keeps the file's lines of other searches. Throws InputError and MachineError.
void store_searches(const std::filesystem::path& folder, std::vector<SearchLine> lines, CsvDialect dialect);

/// Of a run's rows, together with the searches in its folder.
Analysis analyse_with_searches(Rows rows, const RunRecord& run, const std::filesystem::path& folder);

/// Beside a search's config, where it had one or two inputs: the worst that it met in each cell of a grid.
struct MapCell {
    struct Side {
        std::string input;
        double from = 0;
        double to = 0;
    };

    Side x;
    std::optional<Side> y;
    std::optional<double> worst;
    std::string harm;
};

inline constexpr const char* search_map_name = "map.csv";

Sheet search_map_sheet(const std::vector<MapCell>& cells);

}  // namespace flagsweep
