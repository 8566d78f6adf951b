#include <fmt/format.h>

#include <charconv>
#include <csignal>
#include <future>

#include "backend/gpu/gpu.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "cases/recording/recording.hpp"
#include "cases/recording/watched_program.hpp"
#include "cases/toml/plan/plan.hpp"
#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "cli/screen.hpp"
#include "results/report/terminal.hpp"
#include "studies/sweep/replay.hpp"
#include "toolchain/nvcc/installation.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t longest_listed_name = 48;

capture::Request request_of(const RecordOptions& options, const CommandLine& line) {
    capture::Request request{
        .kernels = line.kernels, .launches = options.launches, .most_bytes = most_recorded_bytes};
    if (request.launches.empty()) request.launches = {1};
    if (options.window.empty()) return request;
    const char* end = options.window.data() + options.window.size();
    const char* colon = std::from_chars(options.window.data(), end, request.first).ptr;
    if (*colon != ':' || std::from_chars(colon + 1, end, request.last).ptr != end || request.first == 0 ||
        request.last < request.first)
        throw InputError(fmt::format(
            "--window takes FIRST:LAST, counting the program's launches from 1, such as 10:50; got '{}'",
            options.window));
    if (request.last - request.first >= most_window_launches)
        throw InputError(fmt::format("a window has at most {} launches", most_window_launches));
    return request;
}

std::vector<BuildUnit> units_of(const RecordOptions& options) {
    if (!options.database.empty()) return units_of_database(options.database);
    std::vector<BuildUnit> units;
    for (const std::string& build_line : options.build_lines)
        std::ranges::move(units_of_line(build_line, std::filesystem::current_path()),
                          std::back_inserter(units));
    if (units.empty() && !options.build_lines.empty())
        throw InputError(
            "--nvcc names no CUDA file; give the line that compiles one, not the one that links");
    for (const std::string& source : options.sources) {
        require_file(source, {});
        units.push_back({std::filesystem::absolute(source).lexically_normal()});
    }
    return units;
}

std::string kernels_text(const RecordingSummary& summary) {
    double total = 0;
    for (const KernelFate& kernel : summary.kernels) total += static_cast<double>(kernel.tally.nanoseconds);
    std::vector<std::vector<std::string>> lines{{"GPU time", "launches", "kernel"}};
    for (const auto& [name, tally, fate] : summary.kernels)
        lines.push_back(
            {total > 0 ? fmt::format("{:.1f}%", 100 * static_cast<double>(tally.nanoseconds) / total) : "-",
             std::to_string(tally.launches),
             name.size() > longest_listed_name ? name.substr(0, longest_listed_name - 3) + "..." : name,
             fate});
    std::string text = summary.kernels.empty() ? "" : align_columns(lines);
    for (const std::string& note : summary.notes) text += wrapped("note: " + note, "", "  ");
    return text;
}

std::string proof_text(const std::filesystem::path& path, SessionOptions options) {
    const Config config = load_config(path);
    const Plan plan = make_plan(config, {});
    options.settings = config.run;
    Session session(options);
    for (const Case& planned : plan.cases) session.builds().expect({&planned, &planned.baseline()});
    std::string text;
    std::size_t proved = 0;
    for (const Case& planned : plan.cases) {
        const ReplayCheck check = check_replay(session, planned);
        proved += check.gives_recorded_bits ? 1 : 0;
        for (const Statement& doubt : check.doubts)
            text += wrapped(planned.name + ": " + doubt.text, "", "  ");
    }
    return text + fmt::format("The replay gives the program's own bits in {} of {}.\n", proved,
                              count_of(plan.cases.size(), "case"));
}

}  // namespace

ExitStatus record_command(const CommandLine& line) {
    const RecordOptions& options = line.record;
    const capture::Request request = request_of(options, line);
    const std::vector<BuildUnit> units = units_of(options);
    const std::filesystem::path folder =
        !line.folder.empty() ? std::filesystem::path(line.folder)
                             : "recordings" / std::filesystem::path(options.program.front()).filename();
    const std::filesystem::path config = recorded_config_path(folder);
    if (exists(config))
        throw InputError({config},
                         "this recording is there already; remove its folder, or give another --out");
    find_nvcc();
    if (!gpu_driver_installed()) remark("note: no NVIDIA driver is installed, and recording needs a GPU");
    const SessionOptions machine{gpu_driver_installed() ? "gpu" : "emulator"};

    RecordingSummary summary;
    int status = 0;
    std::optional<WaitingLine> waiting;
    {
        // An interrupt ends the program, and what it left is still written.
        std::optional<WatchedProgram> program(std::in_place, options.program, request, folder / ".capture");
        std::mutex running;
        std::promise<void> writing;
        const OnInterrupt on_interrupt([&, written = writing.get_future().share()] {
            for (const int signal : {SIGTERM, SIGKILL}) {
                if (written.wait_for(std::chrono::seconds(signal == SIGTERM ? 1 : 5)) ==
                    std::future_status::ready)
                    return;
                if (const std::lock_guard lock(running); program) program->send(signal);
            }
            written.wait();
        });
        const std::promise<void> broken_at_the_end = std::move(writing);
        status = program->wait();
        waiting.emplace("writing the recording");
        summary = write_recording(request, folder / ".capture", units,
                                  Device(machine.backend, 1).info().architecture, folder);
        const std::lock_guard lock(running);
        program.reset();
    }
    remark("\n" + (summary.cases > 0 ? proof_text(config, machine) + '\n' : "") + kernels_text(summary) +
           (summary.cases > 0 ? fmt::format("The config's tolerances are guesses from the types; set your "
                                            "own.\nFor a verdict on each flag, run: flagsweep run {}",
                                            quoted_for_shell(config.string()))
                              : "error: nothing is recorded"));
    return status == 0 && summary.cases == 0 ? bad_input : static_cast<ExitStatus>(status);
}

}  // namespace flagsweep
