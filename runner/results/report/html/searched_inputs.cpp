#include "results/report/html/searched_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell.hpp"
#include "results/report/html/small_sheet.hpp"
#include "results/report/saved_table.hpp"
#include "results/report/search_table.hpp"

namespace flagsweep::html {
namespace {

/// A plot adds up to 100 KB to the page.
constexpr std::size_t most_plots = 32;

std::string command_to_search(const RunRecord& run, const Analysis& analysis,
                              const std::filesystem::path& folder) {
    const auto calls_for_one = [](const KernelAnswer& kernel) {
        return std::ranges::count(kernel.statements, Topic::to_search, &Statement::topic) > 0;
    };
    if (std::ranges::none_of(analysis.answer.kernels, calls_for_one)) return "";
    std::string command =
        fmt::format("flagsweep search {} --out {}", path_for_shell(run.config_path), path_for_shell(folder));
    for (const std::string& setting : run.settings) command += " --set " + quoted_for_shell(setting);
    return command;
}

/// Each cell ends with the index of its line.
Sheet maps_sheet(const std::vector<SearchLine>& lines, const std::filesystem::path& folder) {
    const std::vector<Heading> headings = search_map_sheet({}).columns;
    Lines cells;
    for (std::size_t index = 0, plots = 0; index < lines.size() && plots < most_plots; ++index) {
        const auto path = (folder / lines[index].config).replace_filename(search_map_name);
        std::error_code absent;
        if (lines[index].config.empty() || !std::filesystem::is_regular_file(path, absent)) continue;
        try {
            for (std::vector<Cell>& cell : read_saved_cells(path, headings, {"x_from", "x_to", "worst"}))
                cells.emplace_back(std::move(cell)).push_back(cell_of(index));
            ++plots;
        } catch (const InputError&) {
            continue;  // the result stands without its plot
        }
    }
    std::vector<std::string> keys;
    std::ranges::transform(headings, std::back_inserter(keys), &Heading::key);
    keys.emplace_back("search");
    return small_sheet("search_maps", keys, std::move(cells));
}

}  // namespace

std::vector<Sheet> search_sheets(const RunRecord& run, const Analysis& analysis,
                                 const std::filesystem::path& folder) {
    const std::vector<SearchLine>& lines = analysis.searches.lines;
    Lines marks;
    for (const SearchLine& line : lines)
        marks.push_back(
            {line.stale, line.config.empty() ? "" : "flagsweep run " + path_for_shell(folder / line.config)});
    return {search_sheet(lines), small_sheet("search_marks", {"stale", "command"}, std::move(marks)),
            maps_sheet(lines, folder),
            small_sheet("search_state", {"command"}, {{command_to_search(run, analysis, folder)}})};
}

}  // namespace flagsweep::html
