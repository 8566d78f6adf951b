#include "report/analysis_sheets.hpp"

#include <algorithm>
#include <set>

namespace flagsweep {
namespace {

template <typename Item, typename T>
Column<Item> member_column(std::string key, T Item::*member) {
    return {std::move(key), [member](const Item& item) { return cell_of(item.*member); }};
}

template <typename Item, typename Part, typename Pointer, typename T>
Column<Item> member_column(std::string key, Pointer Item::*part, T Part::*member) {
    return {std::move(key), [part, member](const Item& item) {
                return item.*part ? cell_of(*(item.*part).*member) : Cell{};
            }};
}

template <typename Item>
std::vector<Column<Item>> after_output_columns(const Row* Item::*row, std::vector<Column<Item>> columns) {
    columns.insert(columns.begin(),
                   {member_column("kernel", row, &Row::kernel), member_column("case", row, &Row::case_name),
                    member_column("output", row, &Row::output)});
    return columns;
}

}  // namespace

std::vector<RowDiagnosis> diagnoses_in(const Rows& rows) {
    std::set<std::array<std::string_view, 3>> seen;
    std::vector<RowDiagnosis> found;
    for (const Row* row : rows) {
        for (const Diagnosis& diagnosis : row->diagnoses) {
            if (seen.insert({row->case_name, row->output, diagnosis.cause}).second)
                found.push_back({row, &diagnosis});
        }
    }
    std::stable_partition(found.begin(), found.end(),
                          [](const RowDiagnosis& item) { return item.diagnosis->is_bug(); });
    return found;
}

Sheet attribution_sheet(const std::vector<Attribution>& attributions) {
    using A = Attribution;
    const auto note = [](const A& item) {
        return Cell(item.add_variant.empty() ? item.caveat : "add the variant \"" + item.add_variant + '"');
    };
    return sheet_of(
        after_output_columns<A>(&A::baseline,
                                {member_column("flag", &A::flag),
                                 {"verdict", [](const A& item) { return cell_of(to_string(item.verdict)); }},
                                 member_column("only_with", &A::only_with),
                                 member_column("diff_max_ulp", &A::diff_max_ulp),
                                 member_column("error_ratio", &A::error_ratio),
                                 member_column("speedup", &A::speedup, &Speedup::ratio),
                                 member_column("speedup_low", &A::speedup, &Speedup::low),
                                 member_column("speedup_high", &A::speedup, &Speedup::high),
                                 member_column("from_variant", &A::from, &Row::variant),
                                 member_column("to_variant", &A::to, &Row::variant),
                                 {"note", note}}),
        attributions);
}

Sheet summary_sheet(const std::vector<Summary>& summaries) {
    return sheet_of<Summary>(
        {member_column("kernel", &Summary::first, &Row::kernel),
         member_column("variant", &Summary::first, &Row::variant),
         {"kind", [](const Summary& item) { return cell_of(item.first->kind()); }},
         member_column("cases", &Summary::cases),
         member_column("cases_failed", &Summary::cases_failed),
         member_column("worst_error", &Summary::worst_error),
         member_column("baseline_error", &Summary::baseline_error),
         member_column("error_ratio", &Summary::error_ratio),
         member_column("speedup", &Summary::speedup, &Speedup::ratio),
         member_column("speedup_low", &Summary::speedup, &Speedup::low),
         member_column("speedup_high", &Summary::speedup, &Speedup::high),
         {"speed", [](const Summary& item) { return cell_of(speed_verdict(item.speedup)); }}},
        summaries);
}

Sheet distinct_results_sheet(const std::vector<DistinctResult>& results) {
    using D = DistinctResult;
    return sheet_of(after_output_columns<D>(
                        &D::simplest,
                        {member_column("result_id", &D::simplest, &Row::result_id),
                         member_column("simplest_variant", &D::simplest, &Row::variant),
                         member_column("variants", &D::variants),
                         {"rel_l2_err", [](const D& item) { return cell_of(shown_error(*item.simplest)); }}}),
                    results);
}

Sheet diagnoses_sheet(const std::vector<RowDiagnosis>& diagnoses) {
    using D = RowDiagnosis;
    return sheet_of(
        after_output_columns<D>(&D::row, {member_column("cause", &D::diagnosis, &Diagnosis::cause),
                                          member_column("evidence", &D::diagnosis, &Diagnosis::evidence),
                                          member_column("advice", &D::diagnosis, &Diagnosis::advice),
                                          member_column("variant", &D::row, &Row::variant)}),
        diagnoses);
}

}  // namespace flagsweep
