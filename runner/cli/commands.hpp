#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cases/toml/config/config.hpp"
#include "results/report/files.hpp"
#include "studies/search/options.hpp"

namespace flagsweep {

enum ExitStatus : int {
    all_well = 0,
    rows_failed = 1,
    bad_input = 2,
    machine_lacking = 3,
    internal_error = 4
};

struct RecordOptions {
    std::vector<std::string> program;
    std::vector<std::string> build_lines;
    std::string database;
    std::vector<std::string> sources;
    std::vector<std::uint64_t> launches;
    std::string window;
};

/// The options of every command; each reads its own.
struct CommandLine {
    std::string config;
    std::string source;
    std::string entry;
    std::string compiler;
    std::vector<std::string> include_dirs;
    std::string folder;
    std::string backend = "auto";
    std::vector<std::string> kernels;
    std::string variant;
    std::vector<std::string> settings;
    ReportOptions report;
    RecordOptions record;
    SearchOptions search;
    std::string old_run;
    std::string new_run;
    std::optional<std::string> max_slowdown;
    std::optional<std::string> max_error_ratio;
    std::vector<std::string> folders;
    std::string shard;
    std::vector<int> devices;
    unsigned jobs = 0;
    bool save_outputs = false;
    bool fresh = false;
    bool fail_on_bugs = false;
    bool no_cache = false;
    bool profile = false;
    bool all = false;
};

ExitStatus run_command(const CommandLine& line);
ExitStatus record_command(const CommandLine& line);
ExitStatus merge_command(const CommandLine& line);
ExitStatus plan_command(const CommandLine& line);
ExitStatus init_command(const CommandLine& line);
ExitStatus trace_command(const CommandLine& line);
ExitStatus blame_command(const CommandLine& line);
ExitStatus search_command(const CommandLine& line);
ExitStatus report_command(const CommandLine& line);
ExitStatus compare_command(const CommandLine& line);
ExitStatus explain_command(const CommandLine& line);
ExitStatus doctor_command();

/// The config, with `--set` applied.
Config config_from(const CommandLine& line);

/// "gpu" or "emulator". Says so where `auto` falls to the emulator.
std::string choose_backend(const CommandLine& line);

std::filesystem::path output_folder(const CommandLine& line);

/// Brings a study's new table onto the page of the folder's run, if it has one.
void refresh_page(const std::filesystem::path& folder);

/// Results go to standard output, and remarks to standard error.
void show(const std::string& text);
void remark(const std::string& text);
/// A remark that starts with "note: ", unless the text is empty.
void note(const std::string& text);

}  // namespace flagsweep
