#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "results/analysis/objections.hpp"
#include "results/report/explanation.hpp"
#include "results/report/search_table.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep {
namespace {

std::string pending_text(const Results& results) {
    const auto notice = missing_part(results);
    return notice ? wrapped(notice->title + ": " + notice->text, "") : "";
}

}  // namespace

ExitStatus explain_command(const CommandLine& line) {
    const Results results = read_results(line.folder);
    note(damage_note(line.folder, results.damaged_lines));
    const Analysis analysis = analyse_with_searches(results.rows(), results.run.value(), line.folder);
    std::string objections;
    if (!line.variant.empty())
        for (const std::string& objection : objections_to(line.variant, analysis))
            objections += objection + '\n';
    show((objections.empty() ? "" : objections + '\n') + pending_text(results) + explain(analysis, line.all) +
         closing_line(analysis));
    return objections.empty() ? all_well : rows_failed;
}

ExitStatus report_command(const CommandLine& line) {
    const Results results = rewrite_reports(line.folder, line.report);
    note(damage_note(line.folder, results.damaged_lines));
    const Analysis analysis = analyse_with_searches(results.rows(), results.run.value(), line.folder);
    show(pending_text(results) + answer_text(analysis, false) + '\n' +
         closing_table(analysis.rows, line.report.metric));
    show(fmt::format("\nTables are in {}\n", line.folder) + closing_line(analysis));
    return all_well;
}

}  // namespace flagsweep
