#include <fmt/format.h>

#include "results/report/compare/comparison_report.hpp"
#include "results/report/result_sheets.hpp"

namespace flagsweep {
namespace {

std::string change_words(const RowChange& item) {
    std::string words;
    for (const Change change : item.changes) words.append(words.empty() ? "" : " ").append(to_string(change));
    return words;
}

std::optional<bool> code_changed(const RowChange& item) {
    if (!item.before || !item.after || item.before->code_id.empty() || item.after->code_id.empty())
        return std::nullopt;
    return item.before->code_id != item.after->code_id;
}

}  // namespace

Sheet comparison_sheet(const Comparison& comparison) {
    using enum ColumnKind;
    using C = RowChange;
    using R = SnapshotRow;
    std::vector<Column<C>> columns{
        {result_column("kernel").heading, &C::row, &R::kernel},
        {result_column("case").heading, &C::row, &R::case_name},
        {result_column("output").heading, &C::row, &R::output},
        {result_column("variant").heading, &C::row, &R::variant},
        {{"change", word, "One or more of the changes above, regressions first, with spaces between."},
         &change_words},
        {{"regression", truth, "The row makes the exit status 1."}, &C::is_regression},
        {{"old_status", word, "The old run's `status`."}, &C::before, &R::status},
        {{"new_status", word, "The new run's."}, &C::after, &R::status},
        {{"old_result_id", name, "The old run's `result_id`."}, &C::before, &R::result_id},
        {{"new_result_id", name, "The new run's."}, &C::after, &R::result_id},
        {{"code_changed", truth, "The machine code differs."}, &code_changed},
        {{"old_error", error, "The old run's `rel_l2_err`, or the column that `--metric` names."},
         &C::before,
         &R::error,
         &Figure::value},
        {{"new_error", error, "The new run's."}, &C::after, &R::error, &Figure::value},
        {{"error_ratio", ratio, "The new error over the old."}, &C::error_ratio},
        {{"old_time_us", quantity, "The old run's `time_us`."}, &C::before, &R::time_us, &Figure::value},
        {{"new_time_us", quantity, "The new run's."}, &C::after, &R::time_us, &Figure::value},
        {{"slowdown", ratio,
          "The new time over the old. It is noise unless `change` has `slower` or `faster`."},
         &C::slowdown},
        {{"note", prose, "Why the row failed, or a doubt about its figures."},
         [](const C& item) { return fmt::to_string(fmt::join(item.notes, "; ")); }},
    };
    return sheet_of("compare", 4, std::move(columns), comparison.rows);
}

}  // namespace flagsweep
