#include "results/report/html/traced_lines.hpp"

#include <algorithm>

#include "results/report/html/file_ids.hpp"
#include "results/report/html/small_sheet.hpp"
#include "results/report/saved_table.hpp"
#include "results/report/study_table.hpp"

namespace flagsweep::html {

std::vector<Sheet> trace_sheets(const RunRecord& run, const std::filesystem::path& folder) {
    std::vector<Heading> headings{{"stale"}, {"first_nonfinite", ColumnKind::truth}};
    for (const char* key : {"error_share", "bits_lost", "rel_l2_err", "indent"})
        headings.push_back({key, ColumnKind::quantity});
    for (const char* key : {"case", "variant", "output", "file", "line", "source", "example", "part", "note"})
        headings.push_back({key});
    std::vector<std::string> shown;
    std::ranges::transform(headings, std::back_inserter(shown), &Heading::key);
    headings.insert(headings.end(), {{"full_path"}, {"file_id"}, {"config_id"}});

    Lines lines;
    std::string problem;
    try {
        if (const auto path = folder / "trace.csv"; std::filesystem::exists(path))
            lines = read_saved_cells(path, headings, {"case", "variant", "error_share"});
    } catch (const InputError& error) {
        problem = error.what();  // a damaged side table must not cost the run its report
    }
    FileIds files;
    const std::string config_id = text_id(run.config_text);
    for (std::vector<Cell>& line : lines) {
        const auto stamp = [&](std::size_t index) {
            const auto* text = std::get_if<std::string>(&line.at(shown.size() + index));
            return text != nullptr ? *text : "";
        };
        if (files.is_edited(stamp(0), stamp(1)))
            line.front() = "The source has been edited since it was traced.";
        else if (stamp(2) != config_id)
            line.front() = "It was traced with another config than this page's.";
    }
    return {small_sheet("trace", shown, std::move(lines)),
            small_sheet("trace_state", {"problem"}, {{problem}})};
}

}  // namespace flagsweep::html
