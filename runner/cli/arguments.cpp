#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "base/parallel.hpp"
#include "base/version.hpp"
#include "cli/commands.hpp"
#include "cli/manual_commands.hpp"
#include "cli/screen.hpp"
#include "results/report/result_sheets.hpp"

namespace flagsweep {
namespace {

constexpr const char* help_footer = R"(Examples:
  flagsweep run configs/quickstart.toml
  flagsweep record --nvcc "nvcc -O3 app.cu -o app" -- ./app
  flagsweep run configs/blas.toml --kernel gemm_tiled --set n=1024,2048
  flagsweep report results/quickstart --metric max_ulp
  flagsweep compare results/yesterday results/today --max-slowdown 5%

Exit status:
  0  all is well
  1  finished, but a row failed, a gated row missed its tolerance, --fail-on-bugs met a bug,
     explain --check objects, plan found a kernel that does not build, or compare found a regression
  2  bad usage, config or data file
  3  the machine lacks or lost something
  4  an internal error: a bug in flagsweep
  129, 130, 143  interrupted; the same command goes on from there)";

void add_compiler_option(CLI::App& command, CommandLine& line, const char* help) {
    command.add_option("--compiler", line.compiler, help)
        ->type_name("nvrtc|nvcc")
        ->check(one_of({"nvrtc", "nvcc"}));
}

void add_config_options(CLI::App& command, CommandLine& line) {
    command.add_option("CONFIG", line.config, "The TOML file that lists kernels and flags")
        ->required()
        ->type_name("");
    command.add_option("--kernel", line.kernels, "Only this kernel; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_option("--set", line.settings, "Replace the values of a param or define; may be repeated")
        ->type_name("NAME=V1,V2")
        ->allow_extra_args(false);
    add_compiler_option(command, line, "Replace the config's compiler");
}

void add_dialect_option(CLI::App& command, CommandLine& line) {
    command.add_flag_callback(
        "--decimal-comma", [&line] { line.report.dialect = CsvDialect::decimal_comma; },
        "Write CSV as 1,5;2 for spreadsheets that expect decimal commas");
}

void add_report_options(CLI::App& command, CommandLine& line) {
    add_dialect_option(command, line);
    command
        .add_option("--metric", line.report.metric,
                    "The column that error_matrix.csv shows (default: rel_l2_err)")
        ->type_name("COLUMN")
        ->check(one_of(matrix_metrics()));
}

void add_machine_options(CLI::App& command, CommandLine& line) {
    command.add_option("--out", line.folder, "The output folder (default: results/<config name>)")
        ->type_name("DIR");
    command
        .add_option("--backend", line.backend, "auto takes the emulator only where no driver is installed")
        ->type_name("auto|gpu|emulator")
        ->check(one_of({"auto", "gpu", "emulator"}));
    command.add_option("--jobs", line.jobs, "Compiler processes and host threads (default: one a core)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
}

void add_run_options(CLI::App& command, CommandLine& line) {
    add_config_options(command, line);
    add_machine_options(command, line);
    command.add_option("--devices", line.devices, "Run a worker on each of these GPUs (default: 0)")
        ->type_name("0,1")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(0, 1023).description(""));
    command.add_option("--shard", line.shard, "Only the I-th of N parts of the cases, counting from 0")
        ->type_name("I/N");
    add_report_options(command, line);
    command.add_flag("--save-outputs", line.save_outputs,
                     "Keep each distinct result as outputs/<result_id>.npy");
    command.add_flag("--fail-on-bugs", line.fail_on_bugs, "Exit with status 1 if any diagnosis is a bug");
    command.add_flag("--fresh", line.fresh, "Measure every row again");
    command.add_flag("--no-cache", line.no_cache, "Compile again, whatever the compile cache holds");
    command.add_flag("--profile", line.profile, "Show where the time went");
}

void add_record_options(CLI::App& command, CommandLine& line) {
    RecordOptions& options = line.record;
    command.add_option("PROGRAM", options.program, "After --, the program and its arguments")
        ->required()
        ->type_name("");
    command.add_option("--out", line.folder, "The recording's folder (default: recordings/<program>)")
        ->type_name("DIR");
    CLI::Option* kernel = command.add_option("--kernel", line.kernels, "Only this kernel; may be repeated")
                              ->type_name("NAME")
                              ->allow_extra_args(false);
    CLI::Option* launch = command
                              .add_option("--launch", options.launches,
                                          "Each kernel's N-th launch (default: 1); may be repeated")
                              ->type_name("N")
                              ->allow_extra_args(false)
                              ->check(CLI::Range(std::int64_t{1}, INT64_MAX).description(""));
    command
        .add_option("--window", options.window,
                    "These of all the program's launches, with its copies, as one case")
        ->type_name("FIRST:LAST")
        ->excludes(kernel, launch);
    CLI::Option* build = command
                             .add_option("--nvcc", options.build_lines,
                                         "The nvcc command that built the program; may be repeated")
                             ->type_name("LINE")
                             ->allow_extra_args(false);
    CLI::Option* database =
        command.add_option("-p", options.database, "The build's compile_commands.json, or its folder")
            ->type_name("PATH")
            ->excludes(build);
    command
        .add_option("--source", options.sources, "The program's CUDA files, if it is built with no options")
        ->type_name("PATH")
        ->excludes(build, database);
}

void add_merge_options(CLI::App& command, CommandLine& line) {
    command.add_option("DIR", line.folders, "The shards' output folders")->required()->type_name("");
    command.add_option("--out", line.folder, "The folder for the whole")->required()->type_name("DIR");
    add_report_options(command, line);
}

void add_init_options(CLI::App& command, CommandLine& line) {
    command.add_option("KERNEL.cu", line.source, "A kernel, or a whole program")->required()->type_name("");
    command.add_option("--kernel", line.entry, "Only this kernel (default: every one in the file)")
        ->type_name("NAME");
    command.add_option("-I,--include-dir", line.include_dirs, "A folder of headers; may be repeated")
        ->type_name("DIR")
        ->allow_extra_args(false);
    add_compiler_option(command, line, "The compiler that reads the file (default: nvrtc)");
}

void add_blame_options(CLI::App& command, CommandLine& line) {
    add_config_options(command, line);
    command.get_option("--kernel")->description("The kernel, where the config has several");
    command.add_option("--variant", line.variant, "A label from results.csv, or options as typed for nvcc")
        ->required()
        ->type_name("LABEL");
    add_machine_options(command, line);
    add_dialect_option(command, line);
}

/// CLI11 would read -1 as the largest unsigned number.
CLI::Validator whole_number_from(std::uint64_t least) {
    return {[least](const std::string& text) {
                std::uint64_t number = 0;
                const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
                const bool is_plain = error == std::errc() && end == text.data() + text.size() &&
                                      (text[0] != '0' || text == "0");
                return is_plain && number >= least
                           ? ""
                           : "takes a whole number from " + std::to_string(least) + ", not '" + text + "'";
            },
            ""};
}

void add_search_options(CLI::App& command, CommandLine& line) {
    SearchOptions& options = line.search;
    add_config_options(command, line);
    command
        .add_option("--variant", line.variant,
                    "A label, or options as for nvcc (default: each distinct program)")
        ->type_name("LABEL");
    command.add_option("--metric", options.metric, "The column to maximise (default: diff_max_ulp)")
        ->type_name("COLUMN")
        ->check(one_of(search_metrics()));
    CLI::Option* budget = command
                              .add_option("--budget", options.budget_s,
                                          "The time for all searches together (default: about 10)")
                              ->type_name("SECONDS")
                              ->check(CLI::Validator(
                                  [](const std::string& text) {
                                      const double seconds = std::strtod(text.c_str(), nullptr);
                                      return seconds > 0 && seconds <= 1e8
                                                 ? ""
                                                 : "takes seconds above 0 and up to 1e8, not '" + text + "'";
                                  },
                                  ""));
    command
        .add_option("--tries", options.tries, "Stop each search after so many tries; it then repeats exactly")
        ->type_name("N")
        ->check(whole_number_from(1))
        ->excludes(budget);
    command.add_option("--seed", options.seed, "The search's seed (default: the config's)")
        ->type_name("N")
        ->check(whole_number_from(0));
    command.add_flag("--random", options.is_random, "Try only random inputs, to see what they would miss");
    command
        .add_option("--compare-on", options.compare_on,
                    "Where tries are made and scored (auto: on a GPU if it can)")
        ->type_name("auto|host|device")
        ->check(one_of({"auto", "host", "device"}));
    add_machine_options(command, line);
    add_dialect_option(command, line);
}

void add_trace_options(CLI::App& command, CommandLine& line) {
    add_config_options(command, line);
    command
        .add_option("--variant", line.variant,
                    "A label from results.csv, or options as typed for nvcc (default: the baseline)")
        ->type_name("LABEL");
    add_machine_options(command, line);
    command.remove_option(command.get_option("--backend"));
    add_dialect_option(command, line);
}

void add_compare_options(CLI::App& command, CommandLine& line) {
    command.add_option("OLD", line.old_run, "A run's output folder, or its results.csv")
        ->required()
        ->type_name("");
    command.add_option("NEW", line.new_run, "The same, of the run to judge")->required()->type_name("");
    command
        .add_option("--max-slowdown", line.max_slowdown,
                    "Fail a row that is slower than this beyond noise: 1.05 or 5%")
        ->type_name("RATIO");
    command
        .add_option("--max-error-ratio", line.max_error_ratio,
                    "Fail a row whose error grew more than this many times")
        ->type_name("RATIO");
    command
        .add_option("--out", line.folder, "A .csv file, or a folder for compare.csv (default: NEW's folder)")
        ->type_name("PATH");
    add_report_options(command, line);
    command.get_option("--metric")->description("The column that holds the error (default: rel_l2_err)");
}

void refuse_unknown_command(const CLI::App& app, const std::string& word) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
    const std::string hint =
        word.ends_with(".toml") ? "; did you mean 'run " + word + "'?" : spelling_hint(word, names);
    throw InputError("unknown command '" + word + "'" + (hint.empty() ? "; --help lists them" : hint));
}

}  // namespace

int dispatch(int argc, char** argv) {
    CLI::App app(
        "Compiles CUDA kernels under every combination of flags, and measures each one's error and speed.",
        "flagsweep");
    app.set_version_flag("--version", "flagsweep " + std::string(version()));
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(32);
    CommandLine line;
    std::function<ExitStatus(const CommandLine&)> chosen;
    const auto add_command = [&](const char* name, const char* help,
                                 ExitStatus (*action)(const CommandLine&)) -> CLI::App& {
        return *app.add_subcommand(name, help)->group("Commands")->callback([&chosen, action] {
            chosen = action;
        });
    };

    CLI::App& run =
        add_command("run", "Run the sweep; rows already measured for the same inputs are kept", run_command);
    add_run_options(run, line);

    add_record_options(
        add_command("record", "Run a program, and keep its launches as a config to sweep", record_command),
        line);
    add_merge_options(
        add_command("merge", "Join the shards of a sweep, and name what is missing", merge_command), line);

    add_config_options(
        add_command("plan", "Check a config; list its cases, variants and memory; launch nothing",
                    plan_command),
        line);

    add_init_options(add_command("init", "Print a starter config from a kernel's signature", init_command),
                     line);

    CLI::App& explain = add_command("explain", "Say in plain words what changed the results, and what to do",
                                    explain_command);
    explain.add_option("DIR", line.folder, "A run's output folder")->required()->type_name("");
    explain.add_flag("--all", line.all, "Every finding, not only the worst");
    explain
        .add_option("--check", line.variant, "Exit with status 1 unless this variant passes and has no bug")
        ->type_name("LABEL");

    add_trace_options(
        add_command("trace", "Show each source line's share of the rounding error, and where NaNs begin",
                    trace_command),
        line);

    add_blame_options(add_command("blame", "Find the source lines behind a variant's error", blame_command),
                      line);

    add_search_options(add_command("search", "Find the inputs that a variant hurts most", search_command),
                       line);

    CLI::App& report =
        add_command("report", "Write a run's tables and reports again from its journal", report_command);
    report.add_option("DIR", line.folder, "A run's output folder")->required()->type_name("");
    add_report_options(report, line);

    add_compare_options(add_command("compare", "Say what changed between two runs, and fail on a regression",
                                    compare_command),
                        line);

    add_command("doctor", "Show the driver, GPUs and libraries found, and how to get what is missing",
                [](const CommandLine&) { return doctor_command(); });
    add_manual_commands(app);
    app.footer(help_footer);

    if (argc > 1) refuse_unknown_command(app, argv[1]);
    // What follows `--` is the program's, and no option here may take or read it.
    if (argc > 1 && argv[1] == std::string_view("record")) {
        char** end = argv + argc;
        char** dashes = std::find(argv, end, std::string_view("--"));
        if (dashes + 1 < end) {
            line.record.program.assign(dashes + 1, end);
            app.get_subcommand("record")->get_option("PROGRAM")->required(false);
            argc = static_cast<int>(dashes - argv);
        }
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        throw InputError(std::string(error.what()) + "; --help shows the usage");
    }
    if (!chosen) {
        remark(app.help());
        return bad_input;
    }
    limit_threads(line.jobs);
    // The program that `record` runs has the terminal to itself.
    std::optional<WaitingLine> waiting;
    if (!app.got_subcommand("record")) waiting.emplace(app.get_subcommands().front()->get_name());
    return chosen(line);
}

}  // namespace flagsweep
