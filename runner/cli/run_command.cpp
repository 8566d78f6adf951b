#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/conclusion.hpp"
#include "cli/interrupts.hpp"
#include "cli/recorder.hpp"
#include "experiments/diagnostician.hpp"
#include "model/files.hpp"
#include "model/text.hpp"
#include "plan/memory.hpp"
#include "process/parallel.hpp"
#include "process/phases.hpp"
#include "sweep/sweep.hpp"

namespace flagsweep {
namespace {

SweepOptions sweep_options(const CommandLine& line) {
    SweepOptions options{.kernels = line.kernels, .shard = parse_shard(line.shard), .fresh = line.fresh};
    if (!line.shard.empty() && !options.shard)
        throw InputError(
            fmt::format("--shard takes I/N with I from 0 to N - 1, such as 0/4; got '{}'", line.shard));
    if (std::set(line.devices.begin(), line.devices.end()).size() < line.devices.size())
        throw InputError(
            "--devices names a device twice; two workers on one would spoil each other's timings");
    if (line.save_outputs) options.outputs_folder = output_folder(line) / "outputs";
    return options;
}

void require_memory_for(const Plan& plan, const CommandLine& line,
                        std::optional<std::uint64_t> device_bytes) {
    const std::uint64_t host_bytes = host_memory_bytes();
    for (const Case& planned : plan.cases) {
        if (is_selected(planned, line.kernels)) require_memory(planned, host_bytes, device_bytes);
    }
}

Plan checked_plan(const Config& config, const CommandLine& line) {
    const PhaseTimer timer(Phase::planning);
    Plan plan = make_plan(config, line.kernels);
    require_memory_for(plan, line, std::nullopt);
    for (const std::string& note : plan.notes) remark("note: " + note);
    return plan;
}

std::deque<Device> start_devices(const Config& config, const CommandLine& line) {
    const std::string backend = choose_backend(line);
    std::deque<Device> devices;
    for (const int ordinal : line.devices.empty() ? std::vector{0} : line.devices)
        devices.emplace_back(backend, config.run.timeout_s, ordinal);
    return devices;
}

/// Any case may land on any device, so its row must not depend on which.
const DeviceInfo& common_model(std::deque<Device>& devices) {
    const DeviceInfo& first = devices.front().info();
    for (Device& device : devices) {
        if (device.info().name != first.name)
            throw InputError(
                fmt::format("--devices names different models, {} and {}; sweep each into a folder "
                            "of its own, and use `flagsweep compare`",
                            first.name, device.info().name));
    }
    return first;
}

void announce(const Agenda& agenda, std::deque<Device>& devices) {
    for (const std::string& note : agenda.notes) remark("note: " + note);
    if (devices.front().is_emulated())
        remark("note: the emulator gives results, not speeds, so its rows have no time or throughput");
    std::string text = fmt::format("{} to measure on {}{}", count_of(agenda.to_measure, "variant"),
                                   devices.size() > 1 ? fmt::format("{} x ", devices.size()) : "",
                                   devices.front().info().name);
    if (!agenda.record.shard.empty()) text += " for shard " + agenda.record.shard;
    if (agenda.kept > 0)
        text += fmt::format("; {} kept from {}", agenda.kept,
                            agenda.resumes_fresh ? "the --fresh run that was stopped"
                                                 : "earlier runs (--fresh measures them again)");
    remark(text);
}

void record_sweep(Recorder& recorder, const std::function<void(const SweepHooks&)>& sweep,
                  const std::filesystem::path& folder) {
    const auto stop_early = [&] {
        remark(fmt::format("Stopped early. The finished rows are in {}; the same command goes on from there.",
                           folder.string()));
    };
    const OnInterrupt on_interrupt([&] {
        recorder.close();
        stop_early();
    });
    try {
        sweep({.make_examiner = [] { return std::make_unique<Diagnostician>(); },
               .store = std::bind_front(&Recorder::record, &recorder),
               .warn = [&](const std::string& text) { recorder.say("warning: " + text); }});
    } catch (...) {
        try {
            recorder.close();
        } catch (const MachineError&) {
            // On a full disk the tables fail too; the first cause is the one to report.
        }
        stop_early();
        throw;
    }
    recorder.close();
    if (recorder.kernels_printed())
        remark(fmt::format("note: what the kernels printed is in {}", recorder.printed_path().string()));
}

bool files_have_changed(const RunRecord& run, const CommandLine& line) {
    const PhaseTimer timer(Phase::planning);
    try {
        for (const auto& [path, digest] : run.late_headers)
            if (short_id('h', file_digest(path, {})) != digest) return true;
        const Config config = config_from(line);
        return !std::ranges::equal(
            make_plan(config, line.kernels).cases, run.cases, {},
            [&](const Case& planned) { return inputs_id(planned, config.run); }, &CaseRecord::inputs);
    } catch (const InputError&) {
        return true;
    }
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

    std::deque<Device> devices = start_devices(config, line);
    CompilePool pool(thread_count(), config.run.timeout_s,
                     line.no_cache ? CacheUse::refresh : CacheUse::read_and_write);
    pool.warm_up();
    const DeviceInfo& model = common_model(devices);
    require_memory_for(plan, line, model.memory_bytes);

    Journal journal(output_folder(line));
    if (line.save_outputs) std::filesystem::create_directories(options.outputs_folder);
    Builds builds(pool, model);
    ProgramIds programs(builds, pool, model);
    const Agenda agenda = make_agenda(config, plan, options, model, journal, programs);
    note(damage_note(output_folder(line), journal.results().damaged_lines));
    announce(agenda, devices);
    Recorder recorder(journal, agenda, output_folder(line), line.report, timeouts_of(config.run));
    record_sweep(
        recorder,
        [&](const SweepHooks& hooks) {
            run_sweep(config, agenda, options, devices, pool, builds, programs, hooks);
            recorder.add_late_headers(pool.late_headers());
        },
        output_folder(line));

    const ExitStatus status =
        conclude(journal.results().rows_under(own_keys(agenda.record)), agenda.record, line);
    plan = {};  // a large one is not held twice
    if (agenda.to_measure > 0 && files_have_changed(*journal.results().run, line))
        remark(
            "warning: the config, a source or a data file changed during the run. The rows are true for the "
            "files as they were; run again to measure what changed.");
    if (line.profile) show_profile(seconds_since(start), pool.statistics());
    return status;
}

}  // namespace flagsweep
