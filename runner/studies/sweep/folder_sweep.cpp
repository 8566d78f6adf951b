#include "studies/sweep/folder_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/phases.hpp"
#include "base/text.hpp"
#include "studies/sweep/sweep.hpp"

namespace flagsweep {

FolderSweep::FolderSweep(Session& session, const Config& config, const Plan& plan,
                         const SweepOptions& options, SweepObserver& observer)
    : session_(session),
      options_(options),
      observer_(observer),
      journal_(options.folder),
      pending_(find_work(config, plan)),
      writer_(journal_, pending_, options.folder, options.report, timeouts_of(config.run), observer) {}

PendingWork FolderSweep::find_work(const Config& config, const Plan& plan) {
    if (!options_.outputs_folder.empty()) std::filesystem::create_directories(options_.outputs_folder);
    const DeviceInfo& device = session_.device_info();
    ProgramIds programs(session_);
    PendingWork pending = find_pending_work(config, plan, options_, device, journal_, programs);
    if (const std::string damage = damage_note(options_.folder, journal_.results().damaged_lines);
        !damage.empty())
        observer_.say("note: " + damage);
    for (const std::string& note : pending.notes) observer_.say("note: " + note);
    if (!device.abilities.keeps_time)
        observer_.say("note: the emulator gives results, not speeds, so its rows have no time or throughput");
    const std::size_t devices = session_.devices().size();
    std::string text = fmt::format("{} to measure on {}{}", count_of(pending.to_measure, "variant"),
                                   devices > 1 ? fmt::format("{} x ", devices) : "", device.name);
    if (!pending.record.shard.empty()) text += " for shard " + pending.record.shard;
    if (pending.kept > 0)
        text += fmt::format("; {} kept from {}", pending.kept,
                            pending.resumes_fresh ? "the --fresh run that was stopped"
                                                  : "earlier runs (--fresh measures them again)");
    observer_.say(text);
    return pending;
}

void FolderSweep::run() {
    try {
        run_sweep(session_, pending_, options_.outputs_folder, writer_);
        writer_.add_late_headers(session_.pool().late_headers());
    } catch (...) {
        stop_early();
        throw;
    }
    writer_.close();
    if (writer_.kernels_printed())
        writer_.say("note: what the kernels printed is in " + writer_.printed_path().string());
}

void FolderSweep::stop_early() {
    try {
        writer_.close();
    } catch (const MachineError&) {
        // On a full disk the tables fail too; the first cause is the one to report.
    }
    writer_.say(
        fmt::format("Stopped early. The finished rows are in {}; the same command goes on from there.",
                    options_.folder.string()));
}

bool FolderSweep::files_have_changed(const std::function<Config()>& reload) const {
    if (pending_.to_measure == 0) return false;
    const PhaseTimer timer(Phase::planning);
    try {
        for (const auto& [path, digest] : record().late_headers)
            if (short_id('h', file_digest(path, {})) != digest) return true;
        const Config config = reload();
        return !std::ranges::equal(
            make_plan(config, options_.kernels).cases, record().cases, {},
            [&](const Case& planned) { return inputs_id(planned, config.run); }, &CaseRecord::inputs);
    } catch (const InputError&) {
        return true;
    }
}

Rows gated_misses(const Rows& rows, const RunRecord& run) {
    const std::set<std::pair<std::string, std::string>> gated(run.gates.begin(), run.gates.end());
    Rows misses;
    std::ranges::copy_if(rows, std::back_inserter(misses), [&](const Row* row) {
        return row->status == Status::out_of_tolerance && gated.contains({row->kernel, row->variant});
    });
    return misses;
}

bool run_fails(const Rows& rows, const RunRecord& run, bool fail_on_bugs) {
    return !gated_misses(rows, run).empty() || std::ranges::any_of(rows, &Row::failed) ||
           (fail_on_bugs && std::ranges::any_of(rows, &Row::has_bug));
}

}  // namespace flagsweep
