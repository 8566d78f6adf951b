#include "cli/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/shell.hpp"
#include "model/text.hpp"
#include "report/explanation.hpp"
#include "report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_gate_lines = 5;

/// The rows whose missed tolerance fails the run.
Rows gated_misses(const Rows& rows, const NamedTexts& gates) {
    const std::set<std::pair<std::string, std::string>> gated(gates.begin(), gates.end());
    Rows misses;
    std::ranges::copy_if(rows, std::back_inserter(misses), [&](const Row* row) {
        return row->status == Status::out_of_tolerance && gated.contains({row->kernel, row->variant});
    });
    return misses;
}

}  // namespace

ExitStatus conclude(const Rows& rows, const RunRecord& run, const CommandLine& line) {
    const Analysis analysis = analyse(rows);
    if (!rows.empty())
        show(answer_text(analysis, false) + '\n' + closing_table(rows, line.report.metric) + '\n');
    const Rows misses = gated_misses(rows, run.gates);
    for (std::size_t index = 0; index < std::min(misses.size(), most_gate_lines); ++index)
        show(wrapped(fmt::format("gate missed: {}: {}, {}: {}", misses[index]->case_name,
                                 misses[index]->output, misses[index]->variant, misses[index]->message),
                     "", "    "));
    if (const auto retried = std::ranges::count(rows, Fault::machine, &Row::fault); retried > 0)
        show(fmt::format("The machine, not the kernel, spoiled {}; the next run tries again.\n",
                         count_of(retried, "row")));
    const std::string folder = output_folder(line).string();
    show(fmt::format("Tables are in {}; for more, open report.html there, or run: flagsweep explain {}\n",
                     folder, quoted_for_shell(folder.starts_with('-') ? "./" + folder : folder)));
    if (!rows.empty()) show(closing_line(analysis));
    const bool fails = !misses.empty() || std::ranges::any_of(rows, &Row::failed) ||
                       (line.fail_on_bugs && std::ranges::any_of(rows, &Row::has_bug));
    return fails ? rows_failed : all_well;
}

}  // namespace flagsweep
