#include "results/report/analysis_sheets.hpp"

#include "results/report/result_sheets.hpp"

namespace flagsweep {
namespace {

template <typename Item>
std::vector<Column<Item>> after_output_columns(const Row* Item::*row, std::vector<Column<Item>> columns) {
    columns.insert(columns.begin(),
                   {result_column("kernel", row), result_column("case", row), result_column("output", row)});
    return columns;
}

Heading speed_heading() {
    return {
        "speed", ColumnKind::word,
        "`faster` or `slower` where the interval excludes 1, `tie` where it holds 1, and `suspect` where a "
        "timing has a `timing_warning`."};
}

std::string note_on(const Attribution& item) {
    return item.add_variant.empty() ? item.caveat : "add the variant \"" + item.add_variant + '"';
}

}  // namespace

Sheet attribution_sheet(const Analysis& analysis) {
    using enum ColumnKind;
    using A = Attribution;
    std::vector<Column<A>> columns{
        {{"flag", name, "One of the five math flags, a further flag, or `use_fast_math` as a whole."},
         &A::flag},
        {{"verdict", word,
          "From the pairs of variants that differ in this flag alone: `no_code_change`, `no_result_change`, "
          "`changes_result`, `noise` (any change is too near the run-to-run variation to tell) or "
          "`not_isolated` (no such pair "
          "ran)."},
         &A::verdict},
        {{"only_with", name, "The other settings that every pair whose result changes has."}, &A::only_with},
        {{"diff_max_ulp", quantity,
          "The largest distance between the pair's elements, in ulps. Empty if neither gave the baseline's "
          "bits."},
         &A::diff_max_ulp},
        {{"error_ratio", ratio, "The `rel_l2_err` of `to_variant` over that of `from_variant`."},
         &A::error_ratio},
        {{"speedup", ratio, "How many times as fast `to_variant` is as `from_variant`."},
         &A::speedup,
         &Speedup::ratio},
        {result_column("speedup_low").heading, &A::speedup, &Speedup::low},
        {result_column("speedup_high").heading, &A::speedup, &Speedup::high},
        {{"from_variant", name, "The first of the pair nearest the baseline that bears the verdict out."},
         &A::from,
         &Row::variant},
        {{"to_variant", name, "The second of that pair."}, &A::to, &Row::variant},
        {{"note", prose, "What the inputs did not exercise, or the variant that would isolate the flag."},
         &note_on},
        {speed_heading(), &A::speed},
    };
    return sheet_of("attribution", 4, after_output_columns(&A::baseline, std::move(columns)),
                    analysis.attributions);
}

Sheet summary_sheet(const Analysis& analysis) {
    using enum ColumnKind;
    using S = Summary;
    std::vector<Column<S>> columns{
        result_column("kernel", &S::first),
        result_column("variant", &S::first),
        result_column("kind", &S::first),
        {{"cases", count, "How many of the kernel's cases it ran."}, &S::cases},
        {{"cases_failed", count, "Those with a row that is not `ok`."}, &S::cases_failed},
        {{"worst_error", error, "Its largest `rel_l2_err`."}, &S::worst_error},
        {{"baseline_error", error, "The baseline's largest `rel_l2_err`."}, &S::baseline_error},
        {{"error_ratio", ratio, "The largest ratio of its error to the baseline's, output by output."},
         &S::error_ratio},
        {{"speedup", ratio, "The geometric mean of its speed-ups over the baseline."},
         &S::speedup,
         &Speedup::ratio},
        {result_column("speedup_low").heading, &S::speedup, &Speedup::low},
        {result_column("speedup_high").heading, &S::speedup, &Speedup::high},
        {speed_heading(), &S::speed},
        {{"verdict", word,
          "The first that applies: `failed`, `out_of_tolerance`, `same_bits` (as the baseline), "
          "`within_tolerance`, or `differs` (with no tolerance to judge it by)."},
         &S::verdict},
    };
    return sheet_of("summary", 2, std::move(columns), analysis.summaries);
}

Sheet distinct_results_sheet(const Analysis& analysis) {
    using enum ColumnKind;
    using D = DistinctResult;
    std::vector<Column<D>> columns{
        result_column("result_id", &D::simplest),
        {{"simplest_variant", name, "The variant that gives this result with the fewest flags changed."},
         &D::simplest,
         &Row::variant},
        {{"variants", count, "How many variants give it."}, &D::variants},
        {result_column("rel_l2_err").heading, &D::simplest, [](const Row& row) { return shown_error(row); }},
    };
    return sheet_of("distinct_results", 3, after_output_columns(&D::simplest, std::move(columns)),
                    analysis.distinct_results);
}

Sheet diagnoses_sheet(const Analysis& analysis) {
    using enum ColumnKind;
    using D = RowDiagnosis;
    std::vector<Column<D>> columns{
        {{"cause", word, "What was found, such as `race`, `cancellation` or `layout`."},
         &D::diagnosis,
         &Diagnosis::cause},
        {{"evidence", prose, "What the experiment showed."}, &D::diagnosis, &Diagnosis::evidence},
        {{"advice", prose, "What to do about it."}, &D::diagnosis, &Diagnosis::advice},
        {{"variant", name, "The variant that it was found in."}, &D::row, &Row::variant},
        {{"file", name, "The source file to look at, where a line is known."},
         &D::diagnosis,
         &Diagnosis::position,
         &SourcePosition::file},
        {{"line", count, "The line in that file."},
         &D::diagnosis,
         [](const Diagnosis& found) {
             return found.position.line > 0 ? std::optional(found.position.line) : std::nullopt;
         }},
    };
    Sheet sheet =
        sheet_of("diagnoses", 3, after_output_columns(&D::row, std::move(columns)), analysis.diagnoses);
    sheet.is_for_reading = true;
    return sheet;
}

}  // namespace flagsweep
