#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "cli/recorder.hpp"
#include "experiments/diagnostician.hpp"
#include "model/text.hpp"
#include "plan/memory.hpp"
#include "report/explanation.hpp"
#include "report/terminal.hpp"
#include "sweep/sweep.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_gate_lines = 5;
constexpr std::size_t most_causes = 2;

void require_memory_for(const Plan& plan, const CommandLine& line,
                        std::optional<std::uint64_t> device_bytes) {
    const std::uint64_t host_bytes = host_memory_bytes();
    for (const Case& planned : plan.cases) {
        if (is_selected(planned, line.kernels)) require_memory(planned, host_bytes, device_bytes);
    }
}

void announce(const Sweep& sweep, const Device& device) {
    for (const std::string& note : sweep.notes()) remark("note: " + note);
    if (device.is_emulated())
        remark("note: the emulator gives results, not speeds, so its rows have no time or throughput");
    remark(fmt::format(
        "{} to measure on {}{}", count_of(sweep.to_measure(), "variant"), device.info().name,
        sweep.kept() > 0
            ? fmt::format("; {} kept from earlier runs (--fresh measures them again)", sweep.kept())
            : ""));
}

/// The rows whose missed tolerance fails the run.
Rows gated_misses(const Rows& rows, const Plan& plan) {
    std::set<std::pair<std::string, std::string>> gated;
    for (const Case& planned : plan.cases) {
        for (const std::string& label : planned.kernel->gate)
            gated.emplace(planned.kernel->name.value, label);
    }
    Rows misses;
    std::ranges::copy_if(rows, std::back_inserter(misses), [&](const Row* row) {
        return row->status == Status::out_of_tolerance && gated.contains({row->kernel, row->variant});
    });
    return misses;
}

ExitStatus conclude(Rows rows, const Plan& plan, const CommandLine& line) {
    std::erase_if(rows, [&](const Row* row) {
        return !line.kernels.empty() && std::ranges::count(line.kernels, row->kernel) == 0;
    });
    show('\n' + closing_table(rows, line.report.metric) + '\n' + explain_causes(analyse(rows), most_causes) +
         '\n');
    const Rows misses = gated_misses(rows, plan);
    for (std::size_t index = 0; index < std::min(misses.size(), most_gate_lines); ++index)
        show(fmt::format("gate missed: {}: {}, {}: {}\n", misses[index]->case_name, misses[index]->output,
                         misses[index]->variant, misses[index]->message));
    show(status_summary(rows));
    show(fmt::format("Tables are in {0}; for more, run: flagsweep explain {0}\n",
                     output_folder(line).string()));
    return !misses.empty() || std::ranges::any_of(rows, &Row::failed) ? rows_failed : all_well;
}

void run_recorded(Sweep& sweep, Journal& journal, const CommandLine& line) {
    journal.append(sweep.record());
    Recorder recorder(journal, output_folder(line), line.report, sweep.to_measure());
    const auto stop_early = [&] {
        recorder.close();
        remark(
            fmt::format("Stopped early. The finished rows are in {}; the same command{} goes on from there.",
                        output_folder(line).string(), line.fresh ? ", without --fresh," : ""));
    };
    const OnInterrupt on_interrupt(stop_early);
    try {
        sweep.run(Diagnostician(),
                  [&](const std::string& key, Outcome outcome) { recorder.record(key, std::move(outcome)); });
    } catch (...) {
        stop_early();
        throw;
    }
    recorder.close();
    if (recorder.kernels_printed())
        remark(fmt::format("note: what the kernels printed is in {}", recorder.printed_path().string()));
}

}  // namespace

ExitStatus run_command(const CommandLine& line) {
    const Config config = config_from(line);
    const Plan plan = make_plan(config, line.kernels);
    require_memory_for(plan, line, std::nullopt);
    for (const std::string& note : plan.notes) remark("note: " + note);

    Device device(choose_backend(line), config.run.timeout_s);
    require_memory_for(plan, line, device.info().memory_bytes);
    Journal journal(output_folder(line));
    SweepOptions options{.kernels = line.kernels, .fresh = line.fresh};
    if (line.save_outputs)
        std::filesystem::create_directories(options.outputs_folder = output_folder(line) / "outputs");

    Sweep sweep(config, plan, options, device, journal.results());
    announce(sweep, device);
    run_recorded(sweep, journal, line);
    return conclude(journal.results().rows(), plan, line);
}

}  // namespace flagsweep
