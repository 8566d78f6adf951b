#include "cli/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "results/report/explanation.hpp"
#include "results/report/search_table.hpp"
#include "results/report/terminal.hpp"
#include "studies/sweep/folder_sweep.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_gate_lines = 5;

}  // namespace

ExitStatus conclude(const Rows& rows, const RunRecord& run, const CommandLine& line) {
    const Analysis analysis = analyse_with_searches(rows, run, output_folder(line));
    if (!rows.empty())
        show(answer_text(analysis, false) + '\n' + closing_table(rows, line.report.metric) + '\n');
    const Rows misses = gated_misses(rows, run);
    for (std::size_t index = 0; index < std::min(misses.size(), most_gate_lines); ++index)
        show(wrapped(fmt::format("gate missed: {}: {}, {}: {}", misses[index]->case_name,
                                 misses[index]->output, misses[index]->variant, misses[index]->message),
                     "", "    "));
    if (const auto retried = std::ranges::count(rows, Fault::machine, &Row::fault); retried > 0)
        show(fmt::format("The machine, not the kernel, spoiled {}; the next run tries again.\n",
                         count_of(retried, "row")));
    const std::string folder = output_folder(line).string();
    show(fmt::format("Tables are in {}; for more, open report.html there, or run: flagsweep explain {}\n",
                     folder, path_for_shell(folder)));
    if (!rows.empty()) show(closing_line(analysis));
    return run_fails(rows, run, line.fail_on_bugs) ? rows_failed : all_well;
}

}  // namespace flagsweep
