#include "results/report/search_table.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/files.hpp"
#include "results/report/folder_lock.hpp"
#include "results/report/saved_table.hpp"
#include "results/report/study_table.hpp"

namespace flagsweep {
namespace {

struct SearchColumn {
    Heading heading;
    std::variant<std::string SearchLine::*, std::optional<double> SearchLine::*> member;
};

const std::vector<SearchColumn>& search_columns() {
    using enum ColumnKind;
    static const std::vector<SearchColumn> columns{
        {{"kernel", name, "The kernel's name."}, &SearchLine::kernel},
        {{"case", name, "The case."}, &SearchLine::case_name},
        {{"variant", name, "The variant that was searched."}, &SearchLine::variant},
        {{"output", name, "The outputs that were searched together."}, &SearchLine::outputs},
        {{"metric", word, "What was maximised."}, &SearchLine::metric},
        {{"status", word,
          "`found`, `proved` if every input was tried, `same_code` if the variant is the baseline's program, "
          "`interrupted`, `unrepeatable` if the worst try scored otherwise when it was run again, or "
          "`failed`."},
         &SearchLine::status},
        {{"worst", error,
          "The metric for the worst inputs, as `run` gives it. It is `inf` where NaN or infinity disagree."},
         &SearchLine::worst},
        {{"harm", word, "`new_nonfinite`, `unlike_nonfinite`, `zero`, `rounding`, `sign_of_zero` or `none`."},
         &SearchLine::harm},
        {{"misses", prose,
          "How the worst inputs, or those of `largest_abs`, miss the output's tolerance, if they do."},
         &SearchLine::misses},
        {{"element", name, "The output element that shows it."}, &SearchLine::element},
        {{"value", digits, "That element under the variant."}, &SearchLine::value},
        {{"baseline_value", digits, "That element under the baseline."}, &SearchLine::baseline_value},
        {{"true_value", digits,
          "That element by the reference, or else by `promote` or `shadow`, if one can give it."},
         &SearchLine::true_value},
        {{"inputs", prose,
          "The inputs that it depends on, in decimal. Of many, only where they lie and their span."},
         &SearchLine::inputs},
        {{"inputs_hex", prose, "The same in hexadecimal."}, &SearchLine::inputs_hex},
        {{"largest_finite", error,
          "The largest metric that the search met among finite values, whatever the harm."},
         &SearchLine::largest_finite},
        {{"largest_abs", error, "The largest absolute difference or error that it met."},
         &SearchLine::largest_abs},
        {{"largest_abs_inputs", prose, "The inputs that gave it."}, &SearchLine::largest_abs_inputs},
        {{"as_bad", count,
          "How many of the `sampled` inputs did that harm or worse; for `rounding`, how many reached the "
          "power of two below `worst`."},
         &SearchLine::as_bad},
        {{"sampled", count, "The random inputs among the tries, or in a proof all of them."},
         &SearchLine::sampled},
        {{"tries", count, "The inputs that were tried. With `seed`, it repeats the search."},
         &SearchLine::tries},
        {{"seed", name, "The search's seed."}, &SearchLine::seed},
        {{"ranges", prose, "The inputs that were varied, and how far."}, &SearchLine::ranges},
        {{"same_code", prose, "The other variants that have this program."}, &SearchLine::same_code},
        {{"backend", word, "`gpu` or `emulator`."}, &SearchLine::backend},
        {{"code_id", name, "The variant's program, as in `results.csv`."}, &SearchLine::code_id},
        {{"baseline_code_id", name, "The baseline's."}, &SearchLine::baseline_code_id},
        {{"config_id", name, "Equal where the searched config's text is equal."}, &SearchLine::config_id},
        {{"config", name, "The config with the worst inputs, relative to this file."}, &SearchLine::config},
        {{"summary", prose, "The result in words."}, &SearchLine::summary},
    };
    return columns;
}

std::vector<SearchLine> read_searches(const std::filesystem::path& folder) {
    std::vector<SearchLine> lines;
    if (!std::filesystem::exists(search_table_path(folder))) return lines;
    for (const std::vector<Cell>& cells : read_saved_cells(
             search_table_path(folder), search_sheet({}).columns, {"case", "variant", "metric", "status"})) {
        SearchLine& line = lines.emplace_back();
        for (std::size_t column = 0; column < cells.size(); ++column) {
            const auto& member = search_columns()[column].member;
            if (const auto* text = std::get_if<std::string>(&cells[column]))
                line.*std::get<0>(member) = *text;
            if (const auto* number = std::get_if<double>(&cells[column])) line.*std::get<1>(member) = *number;
        }
    }
    return lines;
}

/// Without a run, the latest search of a case tells what its baseline's code is now.
void mark_stale(std::vector<SearchLine>& lines, const Rows& rows, const RunRecord& run) {
    std::map<std::string_view, std::string_view> baselines;
    std::map<std::pair<std::string_view, std::string_view>, std::string_view> variants;
    for (const Row* row : rows) {
        if (row->is_library()) continue;
        baselines.emplace(row->case_name, row->code_id);
        variants.emplace(std::pair<std::string_view, std::string_view>(row->case_name, row->variant),
                         row->code_id);
    }
    const std::string config_id = text_id(run.config_text);
    for (SearchLine& line : lines) {
        const auto variant = variants.find({line.case_name, line.variant});
        if (line.config_id != config_id)
            line.stale = "It was searched with another config.";
        else if (!rows.empty() && !baselines.contains(line.case_name))
            line.stale = "This run has no rows of that case.";
        else if (baselines.emplace(line.case_name, line.baseline_code_id).first->second !=
                     line.baseline_code_id ||
                 (variant != variants.end() && variant->second != line.code_id))
            line.stale = "It was searched with other code.";
    }
}

}  // namespace

Sheet search_sheet(const std::vector<SearchLine>& lines) {
    Sheet sheet{.name = "search", .key_columns = 5, .rows = lines.size()};
    for (const SearchColumn& column : search_columns()) sheet.columns.push_back(column.heading);
    sheet.cell = [lines](std::size_t row, std::size_t column) {
        const auto& [heading, member] = search_columns()[column];
        Cell cell = std::visit([&](auto field) { return cell_of(lines[row].*field); }, member);
        const double* number = std::get_if<double>(&cell);
        const bool is_count =
            number != nullptr && heading.kind == ColumnKind::count && *number >= 0 && *number < 0x1p63;
        return is_count ? Cell(static_cast<std::int64_t>(*number)) : cell;
    };
    return sheet;
}

std::filesystem::path search_table_path(const std::filesystem::path& folder) { return folder / "search.csv"; }

void store_searches(const std::filesystem::path& folder, std::vector<SearchLine> lines, CsvDialect dialect) {
    const FolderLock lock(folder, FolderLock::IfTaken::wait);
    const std::size_t fresh = lines.size();
    for (SearchLine& old : read_searches(folder)) {
        const auto replaces_it = [&](const SearchLine& line) {
            // A search that failed before it began says nothing of an earlier one's result.
            const bool has_outputs = line.outputs.empty()
                                         ? line.status != "failed" || old.status == "failed"
                                         : old.outputs.empty() || unguarded(line.outputs) == old.outputs;
            return has_outputs && unguarded(line.case_name) == old.case_name &&
                   unguarded(line.variant) == old.variant && line.metric == old.metric;
        };
        if (std::ranges::none_of(std::span(lines).first(fresh), replaces_it)) lines.push_back(std::move(old));
    }
    replace_file(search_table_path(folder), render_csv(search_sheet(lines), dialect));
}

Analysis analyse_with_searches(Rows rows, const RunRecord& run, const std::filesystem::path& folder) {
    Searches searches;
    try {
        searches.lines = read_searches(folder);
    } catch (const InputError& error) {
        searches.problem = error.what();  // a damaged side table must not cost the run its report
    }
    if (!searches.lines.empty()) mark_stale(searches.lines, rows, run);
    return analyse(std::move(rows), std::move(searches));
}

Sheet search_map_sheet(const std::vector<MapCell>& cells) {
    using enum ColumnKind;
    using Side = MapCell::Side;
    return sheet_of<MapCell>("map", 6,
                             {{{"x"}, &MapCell::x, &Side::input},
                              {{"x_from", quantity}, &MapCell::x, &Side::from},
                              {{"x_to", quantity}, &MapCell::x, &Side::to},
                              {{"y"}, &MapCell::y, &Side::input},
                              {{"y_from", quantity}, &MapCell::y, &Side::from},
                              {{"y_to", quantity}, &MapCell::y, &Side::to},
                              {{"worst", error}, &MapCell::worst},
                              {{"harm", word}, &MapCell::harm}},
                             cells);
}

}  // namespace flagsweep
