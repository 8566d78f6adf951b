#include "results/journal/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>

#include "base/failures.hpp"
#include "base/files.hpp"
#include "results/journal/index.hpp"

namespace flagsweep {
namespace {

/// Some file systems cannot sync; that is no lost row.
int sync_failure(int file) { return fdatasync(file) != 0 && errno != EINVAL && errno != ENOSYS ? errno : 0; }

[[noreturn]] void fail_to_write(const std::filesystem::path& path, int cause) {
    throw MachineError(fmt::format("cannot write '{}': {}", path.string(), describe_errno(cause)));
}

const std::vector<Row>& hold(RowsRecord record, std::size_t line, Results& results) {
    results.provenance[record.key] = {line, std::move(record.timeouts_s), std::move(record.program),
                                      std::move(record.printed)};
    return results.rows_by_key[record.key] = std::move(record.rows);
}

void load_rows(JournalIndex& index, const std::vector<std::string>& keys, Results& results) {
    for (JournalIndex::Found& found : index.read(keys)) hold(std::move(found.record), found.line, results);
    results.damaged_lines = index.damaged_lines();
}

void mark_outdated(Results& results) {
    if (!results.run->fresh_from_line) return;
    for (std::string& key : own_keys(*results.run)) {
        if (!results.rows_by_key.contains(key)) continue;
        const std::size_t line = results.provenance.at(key).line;
        if (line != 0 && line < *results.run->fresh_from_line) results.outdated.insert(std::move(key));
    }
}

}  // namespace

Rows Results::rows_under(const std::vector<std::string>& keys) const {
    Rows all;
    for (const std::string& key : keys) {
        const auto found = rows_by_key.find(key);
        if (found == rows_by_key.end()) continue;
        for (const Row& row : found->second) all.push_back(&row);
    }
    return all;
}

std::size_t Results::pending() const {
    return std::ranges::count_if(run.value().keys, [&](const std::string& key) {
        return !rows_by_key.contains(key) || outdated.contains(key);
    });
}

void Results::drop_outdated() {
    for (const std::string& key : std::exchange(outdated, {})) rows_by_key.erase(key);
}

RowsRecord Results::record_of(const std::string& key) const {
    const Provenance& stored = provenance.at(key);
    return {key, rows_by_key.at(key), stored.timeouts_s, stored.program, stored.printed};
}

std::string damage_note(const std::filesystem::path& folder, const std::vector<int>& lines) {
    if (lines.empty()) return "";
    const auto others = std::span(lines).subspan(1, std::min<std::size_t>(lines.size() - 1, 10));
    std::string note = fmt::format("{}:{} is damaged or incomplete, and is left out",
                                   journal_path(folder).string(), lines.front());
    if (others.empty()) return note;
    return fmt::format("{}; so {} {}{}", note, others.size() == 1 ? "is line" : "are lines",
                       fmt::join(others, ", "), others.size() + 1 < lines.size() ? " and more" : "");
}

std::filesystem::path journal_path(const std::filesystem::path& folder) { return folder / "journal.jsonl"; }

bool has_run(const std::filesystem::path& folder) {
    return std::filesystem::exists(journal_path(folder)) && JournalIndex(journal_path(folder)).latest_run();
}

Results read_results(const std::filesystem::path& folder) {
    require_file(journal_path(folder), {});
    JournalIndex index(journal_path(folder));
    if (const std::vector<int> damaged = index.damaged_lines(); !index.latest_run() && !damaged.empty())
        throw InputError({journal_path(folder), damaged.front()},
                         "this line is damaged, and no other records a run; run the sweep again, which keeps "
                         "the rows that still hold");
    if (!index.latest_run()) throw InputError({journal_path(folder)}, "this journal records no run");
    Results results{.run = index.latest_run()};
    if (const auto line = index.line_of_lost_run())
        throw InputError({journal_path(folder), *line},
                         "this damaged line started a later run, so the rows before it may be stale; run the "
                         "sweep again, which keeps the rows that still hold");
    load_rows(index, results.run->keys, results);
    mark_outdated(results);
    return results;
}

Journal::Journal(const std::filesystem::path& folder) : path_(journal_path(folder)) {
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    if (!failure) file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_)
        throw InputError(fmt::format("cannot write to '{}': {}; choose another folder with --out",
                                     folder.string(), failure ? failure.message() : std::strerror(errno)));
    // Some cluster file systems have no locks; only a lock that someone holds is a reason to stop.
    if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        throw InputError(fmt::format(
            "another flagsweep is writing to '{}'; wait for it, or choose another folder with --out",
            folder.string()));
    index_ = std::make_unique<JournalIndex>(path_);
    results_.run = index_->latest_run();
    lines_at_opening_ = index_->lines();
    ends_torn_ = index_->ends_torn();
    syncer_ = std::jthread([this](const std::stop_token& stop) { sync_in_background(stop); });
}

Journal::~Journal() = default;

void Journal::recall(const std::vector<std::string>& keys) {
    load_rows(*index_, keys, results_);
    index_.reset();
}

void Journal::append(RunRecord record) {
    write_line(encode_record(record));
    for (const std::string& key : record.withdrawn) results_.rows_by_key.erase(key);
    results_.run = std::move(record);
    mark_outdated(results_);
}

const std::vector<Row>& Journal::append(RowsRecord record) {
    write_line(encode_record(record));
    results_.outdated.erase(record.key);
    return hold(std::move(record), 0, results_);
}

void Journal::write_line(std::string line) {
    if (ends_torn_) line.insert(0, 1, '\n');
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t written = write(file_.get(), rest.data(), rest.size());
        if (written < 0) fail_to_write(path_, errno);
        ends_torn_ = rest[written - 1] != '\n';
        rest.remove_prefix(written);
    }
    const std::lock_guard lock(sync_mutex_);
    if (sync_error_ != 0) fail_to_write(path_, sync_error_);
    unsynced_ = true;
    written_.notify_one();
}

/// A written line survives the process. Surviving the machine takes milliseconds more, which no device
/// should wait for.
void Journal::sync_in_background(const std::stop_token& stop) {
    const Descriptor folder(open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    fsync(folder.get());  // the journal's own name
    std::unique_lock lock(sync_mutex_);
    while (written_.wait(lock, stop, [&] { return unsynced_; })) {
        unsynced_ = false;
        lock.unlock();
        const int error = sync_failure(file_.get());
        lock.lock();
        if (error != 0) sync_error_ = error;
    }
}

void Journal::sync() {
    const int error = sync_failure(file_.get());
    const std::lock_guard lock(sync_mutex_);
    if (error != 0 || sync_error_ != 0) fail_to_write(path_, error != 0 ? error : sync_error_);
}

}  // namespace flagsweep
