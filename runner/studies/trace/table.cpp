#include "studies/trace/table.hpp"

#include <fmt/format.h>

#include "results/report/result_sheets.hpp"
#include "results/report/study_table.hpp"

namespace flagsweep {
namespace {

struct TraceRow {
    const TracedCase* traced;
    const TracedOutput* output;
    const TracedLine* line;
    std::string_view config_id;
};

std::size_t indent_of(const TracedLine& line) {
    return std::min(line.source.find_first_not_of(" \t"), line.source.size());
}

std::vector<Column<TraceRow>> trace_columns() {
    using enum ColumnKind;
    using R = const TraceRow&;
    return {
        {result_column("kernel").heading, [](R row) { return row.traced->planned->kernel->name; }},
        {result_column("case").heading, [](R row) { return row.traced->planned->name; }},
        {result_column("variant").heading, &TraceRow::traced, &TracedCase::variant},
        {result_column("output").heading, &TraceRow::output, &TracedOutput::name},
        {{"file", name, "The line's file. Empty for code without lines."},
         &TraceRow::line,
         &TracedLine::file},
        {{"line", count, "The line's number."},
         [](R row) { return row.line->file.empty() ? Cell{} : cell_of(row.line->number); }},
        {{"source", prose, "The line's text."},
         [](R row) { return row.line->source.substr(indent_of(*row.line)); }},
        {{"error_share", share, "Its share of the output's rounding error, from 0 to 1."},
         &TraceRow::line,
         &TracedLine::share},
        {{"bits_lost", quantity,
          "How many fewer correct bits its results have than its operands, on average."},
         &TraceRow::line,
         &TracedLine::bits_lost},
        {{"first_nonfinite", truth, "The output's first NaN or infinity is born here. Empty on other lines."},
         [](R row) { return row.line->is_first_nonfinite ? Cell(true) : Cell{}; }},
        {{"example", prose, "That birth, or else the line's worst step, with its operands and thread."},
         &TraceRow::line,
         &TracedLine::example},
        {{"part", name, "Where one line rounds in two ways, which of them this is."},
         &TraceRow::line,
         &TracedLine::part},
        {{"rel_l2_err", error, "The whole output's, over its finite elements."},
         &TraceRow::output,
         &TracedOutput::rel_l2_err},
        {{"note", prose,
          "Where the shadow lost track on the way to the output, which `rel_l2_err` then leaves out."},
         [](R row) { return fmt::format("{}", fmt::join(row.output->notes, "; ")); }},
        {{"indent", count, "The spaces and tabs before the line's text."},
         [](R row) { return indent_of(*row.line); }},
        {{"full_path", name, "The file's absolute path."},
         [](R row) {
             return row.line->file.empty() ? "" : std::filesystem::absolute(row.line->file).string();
         }},
        {{"file_id", name, "Equal where the file's text is equal."},
         [](R row) { return row.line->file_text == Digest{} ? "" : text_id(row.line->file_text); }},
        {{"config_id", name, "Equal where the config's text is equal."}, &TraceRow::config_id}};
}

}  // namespace

std::vector<Heading> trace_headings() { return sheet_of<TraceRow>("trace", 0, trace_columns(), {}).columns; }

void store_trace(const TracedCase& traced, const std::filesystem::path& table, std::string_view config_text,
                 CsvDialect dialect) {
    const std::string config_id = text_id(config_text);
    std::vector<TraceRow> rows;
    for (const TracedOutput& output : traced.outputs)
        for (const TracedLine& line : output.lines) rows.push_back({&traced, &output, &line, config_id});
    update_study_table(table, sheet_of("trace", 0, trace_columns(), rows), "error_share",
                       traced.failure.empty()
                           ? std::optional(CaseAndVariant{traced.planned->name, traced.variant})
                           : std::nullopt,
                       dialect);
}

}  // namespace flagsweep
