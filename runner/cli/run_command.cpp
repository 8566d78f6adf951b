#include <fmt/core.h>

#include <algorithm>

#include "base/phases.hpp"
#include "cli/conclusion.hpp"
#include "cli/interrupts.hpp"
#include "cli/progress.hpp"
#include "engine/memory.hpp"
#include "studies/sweep/folder_sweep.hpp"

namespace flagsweep {
namespace {

SweepOptions sweep_options(const CommandLine& line) {
    SweepOptions options{.kernels = line.kernels,
                         .shard = parse_shard(line.shard),
                         .fresh = line.fresh,
                         .folder = output_folder(line),
                         .report = line.report};
    if (!line.shard.empty() && !options.shard)
        throw InputError(
            fmt::format("--shard takes I/N with I from 0 to N - 1, such as 0/4; got '{}'", line.shard));
    if (line.save_outputs) options.outputs_folder = options.folder / "outputs";
    return options;
}

Plan checked_plan(const Config& config, const CommandLine& line) {
    const PhaseTimer timer(Phase::planning);
    Plan plan = make_plan(config, line.kernels);
    const std::uint64_t host_bytes = host_memory_bytes();
    for (const Case& planned : plan.cases) {
        if (is_selected(planned, line.kernels)) require_memory(planned, host_bytes, std::nullopt);
    }
    for (const std::string& note : plan.notes) remark("note: " + note);
    return plan;
}

/// Which rows a journal keeps is known only once the device is.
const Case* likely_first_case(const Plan& plan, const SweepOptions& options) {
    std::error_code unknown;
    if (options.shard || (!options.fresh && std::filesystem::exists(journal_path(options.folder), unknown)))
        return nullptr;
    const auto first = std::ranges::find_if(
        plan.cases, [&](const Case& planned) { return is_selected(planned, options.kernels); });
    return first != plan.cases.end() ? &*first : nullptr;
}

void show_profile(double total_s, const CompileStatistics& compiled) {
    const auto line = [](std::string_view name, double seconds) {
        remark(fmt::format("  {:34}{:9.3f} s", name, seconds));
    };
    const std::vector<PhaseTotal> totals = phase_totals();
    remark("Where the time went (summed over the devices):");
    for (const PhaseTotal& total : totals) {
        if (!total.in_background) line(total.name, total.seconds);
    }
    line("the whole run", total_s);
    remark("Meanwhile, on other threads and processes:");
    for (const PhaseTotal& total : totals) {
        if (total.in_background) line(total.name, total.seconds);
    }
    line("compiling (summed over processes)", compiled.busy_s);
    remark(fmt::format("Builds: {} compiled, {} merged with an equal one, {} from the cache",
                       compiled.compiled, compiled.merged, compiled.from_cache));
}

}  // namespace

ExitStatus run_command(const CommandLine& line) {
    const auto start = Clock::now();
    const SweepOptions options = sweep_options(line);
    const Config config = config_from(line);
    Plan plan = checked_plan(config, line);

    Session session({choose_backend(line), config.run, line.devices,
                     line.no_cache ? CacheUse::refresh : CacheUse::read_and_write,
                     likely_first_case(plan, options)});
    for (const Case& planned : plan.cases) {
        if (is_selected(planned, line.kernels)) session.require_room_for(planned);
    }
    Progress progress;
    FolderSweep sweep(session, config, plan, options, progress);
    {
        const OnInterrupt on_interrupt([&] { sweep.stop_early(); });
        sweep.run();
    }
    const ExitStatus status = conclude(sweep.rows(), sweep.record(), line);
    session.end_head_start();
    plan = {};  // a large one is not held twice
    if (sweep.files_have_changed([&] { return config_from(line); }))
        remark(
            "warning: the config, a source or a data file changed during the run. The rows are true for the "
            "files as they were; run again to measure what changed.");
    if (line.profile) show_profile(seconds_since(start), session.pool().statistics());
    return status;
}

}  // namespace flagsweep
