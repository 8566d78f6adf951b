#include <fmt/core.h>

#include "cli/commands.hpp"
#include "studies/trace/study.hpp"

namespace flagsweep {

ExitStatus trace_command(const CommandLine& line) {
    const Config config = config_from(line);
    const TraceStudy study(config, line.kernels, line.variant);
    const std::filesystem::path folder = output_folder(line);
    const std::filesystem::path table = folder / "trace.csv";
    const bool all_traced = study.run(table, line.report.dialect, show);
    show(fmt::format("The table is {}\n", table.string()));
    refresh_page(folder);
    return all_traced ? all_well : rows_failed;
}

}  // namespace flagsweep
