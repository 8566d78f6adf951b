#include "results/report/html/blamed_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/shell.hpp"
#include "results/report/html/file_ids.hpp"
#include "results/report/html/small_sheet.hpp"
#include "results/report/saved_table.hpp"
#include "results/report/study_table.hpp"

namespace flagsweep::html {
namespace {

/// What the page shows, and from `full_path` on what tells whether a line still holds.
std::vector<Heading> blame_headings() {
    std::vector<Heading> headings{
        {"stale"}, {"line_inferred", ColumnKind::truth}, {"mixes_reproduce", ColumnKind::truth}};
    for (const std::string program : {"", "mixed_", "variant_", "baseline_"}) {
        for (const char* figure :
             {"rel_l2_err", "max_ulp", "nonfinite_mismatches", "diff_count", "time_us", "speedup"})
            headings.push_back({program + figure, ColumnKind::quantity});
    }
    for (const char* key : {"case", "variant", "output", "file", "line", "source", "flag", "edit", "better",
                            "full_path", "file_id", "config_id", "variant_result_id", "baseline_result_id"})
        headings.push_back({key});
    return headings;
}

/// Tells whether a blamed line still holds for a run.
class Freshness {
public:
    Freshness(const RunRecord& run, const Analysis& analysis) : config_id_(text_id(run.config_text)) {
        for (const Rows& rows : analysis.outputs)
            outputs_[{rows.front()->case_name, rows.front()->output}] = &rows;
    }

    /// Empty if it holds.
    std::string why_stale(const std::vector<std::string>& keys, const std::vector<Cell>& line) {
        const auto cell = [&](std::string_view key) {
            const auto* text =
                std::get_if<std::string>(&line.at(std::ranges::find(keys, key) - keys.begin()));
            return text != nullptr ? *text : "";
        };
        if (cell("config_id").empty())
            return "This blame.csv does not say what it was made from. Run blame again.";
        if (files_.is_edited(cell("full_path"), cell("file_id")))
            return "The file has been edited since this line was blamed.";
        if (cell("config_id") != config_id_)
            return "This run has another config than the one it was blamed with.";
        const auto output = outputs_.find({cell("case"), cell("output")});
        if (output == outputs_.end()) return "This run has no rows of that case.";
        const Rows& rows = *output->second;
        const auto variant = std::ranges::find(rows, cell("variant"), &Row::variant);
        const bool is_noisy =
            std::ranges::any_of(rows, [](const Row* row) { return row->deterministic == false; });
        const bool agrees = rows.front()->result_id == cell("baseline_result_id") &&
                            (variant == rows.end() || (*variant)->result_id == cell("variant_result_id"));
        return agrees || is_noisy ? "" : "This run has other results than those it was blamed for.";
    }

private:
    std::string config_id_;
    std::map<std::pair<std::string_view, std::string_view>, const Rows*> outputs_;
    FileIds files_;
};

std::string blame_command(const RunRecord& run, const Analysis& analysis,
                          const std::filesystem::path& folder) {
    const auto worst = std::ranges::find_if(analysis.findings, [](const Finding& item) {
        return item.effect &&
               item.row->flags != item.effect->baseline->flags;  // blame knows the math flags only
    });
    if (worst == analysis.findings.end()) return "";
    const Row& row = *worst->row;
    std::string command =
        fmt::format("flagsweep blame {} --kernel {} --variant {} --backend {} --out {}",
                    path_for_shell(run.config_path), quoted_for_shell(row.kernel),
                    quoted_for_shell(row.variant), quoted_for_shell(row.backend), path_for_shell(folder));
    for (const std::string& setting : run.settings) command += " --set " + quoted_for_shell(setting);
    return command;
}

}  // namespace

std::vector<Sheet> blame_sheets(const RunRecord& run, const Analysis& analysis,
                                const std::filesystem::path& folder) {
    const std::vector<Heading> headings = blame_headings();
    std::vector<std::string> keys;
    std::ranges::transform(headings, std::back_inserter(keys), &Heading::key);
    Lines lines;
    std::string problem;
    try {
        if (const auto path = folder / "blame.csv"; std::filesystem::exists(path))
            lines = read_saved_cells(path, headings, {"case", "variant", "flag"});
    } catch (const InputError& error) {
        problem = error.what();  // a damaged side table must not cost the run its report
    }
    Freshness freshness(run, analysis);
    for (std::vector<Cell>& line : lines) line.front() = freshness.why_stale(keys, line);
    keys.erase(std::ranges::find(keys, "full_path"), keys.end());
    return {small_sheet("blame", keys, std::move(lines)),
            small_sheet("blame_state", {"command", "problem"},
                        {{blame_command(run, analysis, folder), problem}})};
}

}  // namespace flagsweep::html
