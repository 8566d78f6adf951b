#include "cli/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cli/commands.hpp"
#include "process/phases.hpp"

namespace flagsweep {
namespace {

constexpr double shortest_refresh_s = 5;
constexpr std::size_t most_printed_bytes = std::size_t{16} << 20;

}  // namespace

Recorder::Recorder(Journal& journal, const Agenda& agenda, std::filesystem::path folder,
                   ReportOptions options, std::vector<double> timeouts_s)
    : journal_(journal),
      folder_(std::move(folder)),
      options_(std::move(options)),
      timeouts_s_(std::move(timeouts_s)),
      progress_(agenda.to_measure) {
    const PhaseTimer timer(Phase::writing_reports);
    const auto& last = journal.results().run;
    // Tables of other inputs must not wait for the first refresh: a kill would leave them standing.
    const bool tables_are_stale = last && last->keys != agenda.record.keys && agenda.to_measure > 0;
    journal.append(agenda.record);
    if (tables_are_stale) write_reports(journal.results(), folder_, options_, ReportStage::refresh);
    tables_are_behind_ = agenda.kept > 0;
    std::error_code absent;
    if (agenda.kept == 0) std::filesystem::remove(printed_path(), absent);
    refresher_ = std::jthread([this](const std::stop_token& stop) { refresh_now_and_then(stop); });
}

const std::vector<Row>& Recorder::record(const std::string& key, Outcome outcome) {
    const PhaseTimer timer(Phase::recording);
    const std::lock_guard lock(mutex_);
    keep_printed(outcome);
    const bool failed = std::ranges::any_of(outcome.rows, &Row::failed);
    const std::vector<Row>& stored = journal_.append(
        RowsRecord{key, std::move(outcome.rows), failed ? timeouts_s_ : std::vector<double>{}});
    if (!closed_) progress_.advance(stored.front());
    tables_are_behind_ = true;
    return stored;
}

void Recorder::keep_printed(const Outcome& outcome) {
    if (outcome.printed.empty() || printed_bytes_ >= most_printed_bytes) return;
    const Row& row = outcome.rows.front();
    std::ofstream(printed_path(), std::ios::app)
        << fmt::format("== {}: {}\n{}\n", row.case_name, row.variant, outcome.printed);
    printed_bytes_ += outcome.printed.size();
}

void Recorder::say(const std::string& text) {
    const std::lock_guard lock(mutex_);
    progress_.clear();
    remark(text);
}

/// By the clock, and not after a row: the next row may be an hour away.
void Recorder::refresh_now_and_then(const std::stop_token& stop) {
    std::condition_variable_any sleeper;
    std::unique_lock lock(mutex_);
    for (double pause_s = shortest_refresh_s;;) {
        sleeper.wait_for(lock, stop, std::chrono::duration<double>(pause_s), [] { return false; });
        if (stop.stop_requested() || closed_) return;
        if (!std::exchange(tables_are_behind_, false)) continue;
        const auto start = Clock::now();
        try {
            write_reports(journal_.results(), folder_, options_, ReportStage::refresh);
        } catch (const std::exception& error) {
            progress_.clear();
            remark(fmt::format("warning: the tables are behind the journal: {}", error.what()));
        }
        // However long the tables grow, they cost 2% of the run.
        pause_s = std::max(shortest_refresh_s, 50 * seconds_since(start));
    }
}

void Recorder::close() {
    const PhaseTimer timer(Phase::writing_reports);
    const std::lock_guard lock(mutex_);
    progress_.clear();
    if (std::exchange(closed_, true)) return;
    journal_.sync();
    write_reports(journal_.results(), folder_, options_, ReportStage::complete);
}

}  // namespace flagsweep
