#include "report/html/blamed_lines.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "model/files.hpp"
#include "model/shell.hpp"
#include "model/text.hpp"
#include "report/html/small_sheet.hpp"
#include "report/saved_table.hpp"

namespace flagsweep::html {
namespace {

const std::vector<std::string> text_keys{"case", "variant", "output", "file",
                                         "line", "source",  "flag",   "edit"};
const std::vector<std::string> truth_keys{"line_inferred", "mixes_reproduce"};

std::vector<std::string> figure_keys() {
    std::vector<std::string> keys;
    for (const std::string program : {"", "mixed_", "variant_", "baseline_"}) {
        for (const char* figure :
             {"rel_l2_err", "max_ulp", "nonfinite_mismatches", "diff_count", "time_us", "speedup"})
            keys.push_back(program + figure);
    }
    return keys;
}

/// Tables from earlier releases lack some columns.
std::string text_in(const SavedTable& table, std::size_t row, std::string_view key) {
    const auto column = table.column(key);
    return column ? std::string(table.text(row, *column)) : "";
}

std::string text_id(std::string_view text) { return short_id('t', digest_of(text)); }

/// Tells whether a blamed line still holds for a run.
class Freshness {
public:
    Freshness(const RunRecord& run, const Analysis& analysis) : config_id_(text_id(run.config_text)) {
        for (const Rows& rows : analysis.outputs)
            outputs_[{rows.front()->case_name, rows.front()->output}] = &rows;
    }

    /// Empty if it holds.
    std::string why_stale(const SavedTable& table, std::size_t line) {
        const auto cell = [&](std::string_view key) { return text_in(table, line, key); };
        if (cell("config_id").empty())
            return "This blame.csv does not say what it was made from. Run blame again.";
        if (const std::string& now = file_id(cell("full_path")); !now.empty() && now != cell("file_id"))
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
    /// Empty for a file that is not here, as in a folder copied from another machine: only the run can tell.
    const std::string& file_id(const std::string& path) {
        const auto [entry, is_new] = file_ids_.try_emplace(path);
        std::error_code ignored;
        if (is_new && std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0)
            entry->second = text_id(decode_text(read_file(path)));
        return entry->second;
    }

    std::string config_id_;
    std::map<std::pair<std::string_view, std::string_view>, const Rows*> outputs_;
    std::map<std::string, std::string> file_ids_;
};

Lines read_blamed_lines(const std::filesystem::path& path, Freshness freshness) {
    const std::vector<std::string> figures = figure_keys();
    const SavedTable table(path, {"case", "variant", "flag"}, figures);
    Lines lines(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        std::vector<Cell>& cells = lines[row];
        cells.emplace_back(freshness.why_stale(table, row));
        for (const std::string& key : text_keys) cells.emplace_back(text_in(table, row, key));
        for (const std::string& key : truth_keys)
            cells.push_back(cell_of(table.column(key), [&](std::size_t at) { return table.truth(row, at); }));
        for (const std::string& key : figures)
            cells.push_back(cell_of(
                table.column(key), [&](std::size_t at) { return table.number(row, at); },
                &WrittenNumber::value));
    }
    return lines;
}

std::string blame_command(const RunRecord& run, const Analysis& analysis,
                          const std::filesystem::path& folder) {
    const auto worst = std::ranges::find_if(analysis.findings, [](const Finding& item) {
        return item.effect &&
               item.row->flags != item.effect->baseline->flags;  // blame knows the math flags only
    });
    if (worst == analysis.findings.end()) return "";
    const Row& row = *worst->row;
    std::string command = fmt::format("flagsweep blame {} --kernel {} --variant {} --backend {} --out {}",
                                      quoted_for_shell(run.config_path), quoted_for_shell(row.kernel),
                                      quoted_for_shell(row.variant), quoted_for_shell(row.backend),
                                      quoted_for_shell(folder.string()));
    for (const std::string& setting : run.settings) command += " --set " + quoted_for_shell(setting);
    return command;
}

}  // namespace

std::vector<Sheet> blame_sheets(const RunRecord& run, const Analysis& analysis,
                                const std::filesystem::path& folder) {
    std::vector<std::string> keys{"stale"};
    for (const std::vector<std::string>& more : {text_keys, truth_keys, figure_keys()})
        keys.insert(keys.end(), more.begin(), more.end());
    Lines lines;
    std::string problem;
    try {
        if (const auto path = folder / "blame.csv"; std::filesystem::exists(path))
            lines = read_blamed_lines(path, Freshness(run, analysis));
    } catch (const InputError& error) {
        problem = error.what();  // a damaged side table must not cost the run its report
    }
    return {small_sheet("blame", keys, std::move(lines)),
            small_sheet("blame_state", {"command", "problem"},
                        {{blame_command(run, analysis, folder), problem}})};
}

}  // namespace flagsweep::html
