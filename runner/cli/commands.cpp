#include "cli/commands.hpp"

#include <cstdio>
#include "cases/recording/recording.hpp"

#include "backend/gpu/gpu.hpp"
#include "cases/toml/init/init.hpp"
#include "cases/toml/plan/axes.hpp"
#include "cli/installation.hpp"
#include "cli/screen.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep {

void show(const std::string& text) { print_to(stdout, printable(text)); }

void remark(const std::string& text) { print_to(stderr, printable(text + '\n')); }

void note(const std::string& text) {
    if (!text.empty()) remark("note: " + text);
}

Config config_from(const CommandLine& line) {
    Config config = load_config(line.config);
    for (const std::string& setting : line.settings) apply_setting(config, setting);
    if (!line.compiler.empty()) replace_compiler(config, compiler_named(line.compiler));
    return config;
}

std::string choose_backend(const CommandLine& line) {
    if (line.backend != "auto") return line.backend;
    if (gpu_driver_installed()) return "gpu";
    remark("note: no NVIDIA driver is installed, so the emulator runs the kernels");
    return "emulator";
}

std::filesystem::path output_folder(const CommandLine& line) {
    if (!line.folder.empty()) return line.folder;
    const auto config = std::filesystem::absolute(line.config).lexically_normal();
    // All recordings have one name for their config.
    const bool is_recording =
        config == recorded_config_path(config.parent_path()) && load_config(line.config).is_recording;
    return "results" / (is_recording ? config.parent_path().filename() : config.stem());
}

void refresh_page(const std::filesystem::path& folder) {
    if (!std::filesystem::exists(journal_path(folder))) return;
    try {
        rewrite_page(folder);
        show("The run's report is " + page_path(folder).string() + '\n');
    } catch (const InputError& error) {
        // The study needs no run, so one that cannot be read is no error.
        note("the report is left as it was: " + error.cause());
    }
}

ExitStatus init_command(const CommandLine& line) {
    show(schema_directive() + starter_config(line.source, line.entry,
                                             {line.include_dirs.begin(), line.include_dirs.end()},
                                             compiler_named(line.compiler)));
    return all_well;
}

}  // namespace flagsweep
