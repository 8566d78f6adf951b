#include <fmt/core.h>

#include "cli/commands.hpp"
#include "results/report/files.hpp"
#include "studies/blame/study.hpp"

namespace flagsweep {

ExitStatus blame_command(const CommandLine& line) {
    const Config config = config_from(line);
    const BlameStudy study(config, line.kernels, line.variant);
    if (!study.is_among_variants())
        remark(fmt::format("note: '{}' is not among the config's variants, and is built as typed",
                           study.variant().label));
    const std::filesystem::path folder = output_folder(line);
    const std::filesystem::path table = folder / "blame.csv";
    const bool all_answered = study.run(choose_backend(line), table, line.report.dialect, show);
    show(fmt::format("The table is {}\n", table.string()));
    refresh_page(folder);
    return all_answered ? all_well : rows_failed;
}

}  // namespace flagsweep
