#include "studies/sweep/result_writer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/phases.hpp"

namespace flagsweep {
namespace {

constexpr double shortest_refresh_s = 5;
constexpr std::size_t most_printed_bytes = std::size_t{16} << 20;

}  // namespace

ResultWriter::ResultWriter(Journal& journal, const PendingWork& pending, std::filesystem::path folder,
                           ReportOptions options, std::vector<double> timeouts_s, SweepObserver& observer)
    : journal_(journal),
      folder_(std::move(folder)),
      options_(std::move(options)),
      timeouts_s_(std::move(timeouts_s)),
      observer_(observer) {
    observer.start(pending.to_measure);
    const PhaseTimer timer(Phase::writing_reports);
    const auto& last = journal.results().run;
    // Tables of other inputs must not wait for the first refresh: a kill would leave them standing.
    const bool tables_are_stale = last &&
                                  (last->keys != pending.record.keys || !pending.record.withdrawn.empty()) &&
                                  pending.to_measure > 0;
    journal.append(pending.record);
    if (tables_are_stale) write_reports(journal.results(), folder_, options_, ReportStage::refresh);
    write_printed();
    tables_are_behind_ = pending.kept > 0;
    refresher_ = std::jthread([this](const std::stop_token& stop) { refresh_now_and_then(stop); });
}

const std::vector<Row>& ResultWriter::record(RowsRecord record) {
    const PhaseTimer timer(Phase::recording);
    const std::lock_guard lock(mutex_);
    if (printed_bytes_ >= most_printed_bytes) record.printed.clear();
    printed_bytes_ += record.printed.size();
    if (std::ranges::any_of(record.rows, &Row::failed)) record.timeouts_s = timeouts_s_;
    const std::vector<Row>& stored = journal_.append(std::move(record));
    if (!closed_) observer_.advance(stored.front());
    tables_are_behind_ = true;
    return stored;
}

void ResultWriter::add_late_headers(NamedTexts headers) {
    if (headers.empty()) return;
    const std::lock_guard lock(mutex_);
    RunRecord run = *journal_.results().run;
    run.withdrawn.clear();
    run.late_headers = std::move(headers);
    journal_.append(std::move(run));
}

void ResultWriter::write_files(ReportStage stage) {
    write_reports(journal_.results(), folder_, options_, stage);
    write_printed();
}

/// From the journal, so that it has what the rows in the tables printed, and nothing older.
void ResultWriter::write_printed() {
    const Results& results = journal_.results();
    std::string text;
    for (const std::string& key : results.run->keys) {
        const auto rows = results.rows_by_key.find(key);
        if (rows == results.rows_by_key.end()) continue;
        const Row& row = rows->second.front();
        if (const std::string& printed = results.provenance.at(key).printed; !printed.empty())
            text += fmt::format("== {}: {}\n{}\n", row.case_name, row.variant, printed);
    }
    if (text.empty())
        unlink(printed_path().c_str());
    else
        replace_file(printed_path(), text);
}

void ResultWriter::say(const std::string& text) {
    const std::lock_guard lock(mutex_);
    observer_.say(text);
}

/// By the clock, and not after a row: the next row may be an hour away.
void ResultWriter::refresh_now_and_then(const std::stop_token& stop) {
    std::condition_variable_any sleeper;
    std::unique_lock lock(mutex_);
    for (double pause_s = shortest_refresh_s;;) {
        sleeper.wait_for(lock, stop, std::chrono::duration<double>(pause_s), [] { return false; });
        if (stop.stop_requested() || closed_) return;
        if (!std::exchange(tables_are_behind_, false)) continue;
        const auto start = Clock::now();
        try {
            write_files(ReportStage::refresh);
        } catch (const std::exception& error) {
            observer_.say(fmt::format("warning: the tables are behind the journal: {}", error.what()));
        }
        // However long the tables grow, they cost 2% of the run.
        pause_s = std::max(shortest_refresh_s, 50 * seconds_since(start));
    }
}

void ResultWriter::close() {
    const PhaseTimer timer(Phase::writing_reports);
    const std::lock_guard lock(mutex_);
    observer_.finish();
    if (std::exchange(closed_, true)) return;
    journal_.sync();
    write_files(ReportStage::complete);
}

}  // namespace flagsweep
