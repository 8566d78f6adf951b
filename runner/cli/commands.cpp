#include "cli/commands.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "backend/gpu/gpu.hpp"
#include "model/text.hpp"
#include "plan/axes.hpp"
#include "report/explanation.hpp"
#include "report/files.hpp"
#include "report/terminal.hpp"
#include "starter/starter.hpp"

namespace flagsweep {

// A closed terminal or pipe must not end a run, so failures to print are ignored.
void show(const std::string& text) {
    std::fputs(printable(text).c_str(), stdout);
    std::fflush(stdout);
}

void remark(const std::string& text) { std::fputs(printable(text + '\n').c_str(), stderr); }

Config config_from(const CommandLine& line) {
    Config config = load_config(line.config);
    for (const std::string& setting : line.settings) apply_setting(config, setting);
    return config;
}

std::string choose_backend(const CommandLine& line) {
    if (line.backend != "auto") return line.backend;
    if (gpu_driver_installed()) return "gpu";
    remark("note: no NVIDIA driver is installed, so the emulator runs the kernels");
    return "emulator";
}

std::filesystem::path output_folder(const CommandLine& line) {
    return line.folder.empty() ? "results" / std::filesystem::path(line.config).stem()
                               : std::filesystem::path(line.folder);
}

ExitStatus init_command(const CommandLine& line) {
    show(starter_config(line.source, line.entry, {line.include_dirs.begin(), line.include_dirs.end()}));
    return all_well;
}

ExitStatus explain_command(const CommandLine& line) {
    constexpr std::size_t causes_on_a_screen = 4;
    const Results results = read_results(line.folder);
    const Rows rows = results.rows();
    if (results.pending() > 0)
        show(fmt::format("The run is unfinished: {} not measured yet.\n",
                         count_of(results.pending(), "variant")));
    show(status_summary(rows) +
         "\nWhat changed the results, worst first (an ulp is the gap between neighbouring floats)\n");
    show(explain_causes(rows, line.all ? SIZE_MAX : causes_on_a_screen) + explain_choices(rows));
    return all_well;
}

ExitStatus report_command(const CommandLine& line) {
    const Results results = read_results(line.folder);
    for (const int number : results.damaged_lines)
        remark(fmt::format("note: {}:{} is incomplete, and is left out", journal_path(line.folder).string(),
                           number));
    write_tables(results, line.folder, line.metric);
    show(closing_table(results.rows(), line.metric) + '\n' + status_summary(results.rows()));
    if (results.pending() > 0)
        show(fmt::format("Not measured yet: {}\n", count_of(results.pending(), "variant")));
    show(fmt::format("Tables are in {}\n", line.folder));
    return all_well;
}

}  // namespace flagsweep
