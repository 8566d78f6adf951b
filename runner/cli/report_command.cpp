#include <fmt/core.h>

#include "cli/commands.hpp"
#include "model/text.hpp"
#include "report/explanation.hpp"
#include "report/terminal.hpp"

namespace flagsweep {
namespace {

std::string pending_text(const Results& results) {
    const std::size_t pending = results.pending();
    if (pending == 0) return "";
    if (const std::string& shard = results.run->shard; !shard.empty())
        return fmt::format("This is shard {}, and lacks {}; merge joins the shards.\n", shard,
                           count_of(pending, "variant"));
    return fmt::format(
        "The run is unfinished: {} not measured yet{}.\n", count_of(pending, "variant"),
        results.outdated.empty() ? "" : "; the tables show rows from before --fresh in their place");
}

}  // namespace

ExitStatus explain_command(const CommandLine& line) {
    const Results results = read_results(line.folder);
    const Analysis analysis = analyse(results.rows());
    show(pending_text(results) + status_summary(analysis.rows) + '\n' + explain(analysis, line.all));
    return all_well;
}

ExitStatus report_command(const CommandLine& line) {
    const Results results = rewrite_reports(line.folder, line.report);
    for (const int number : results.damaged_lines)
        remark(fmt::format("note: {}:{} is incomplete, and is left out", journal_path(line.folder).string(),
                           number));
    const Rows rows = results.rows();
    show(closing_table(rows, line.report.metric) + '\n' + status_summary(rows) + pending_text(results));
    show(fmt::format("Tables are in {}\n", line.folder));
    return all_well;
}

}  // namespace flagsweep
