#include "journal/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "model/files.hpp"

namespace flagsweep {
namespace {

/// Returns whether the last line lacks its newline, as after a kill or a full disk.
bool read_journal(const std::filesystem::path& path, Results& results) {
    std::ifstream file(path, std::ios::binary);
    bool torn = false;
    int number = 0;
    for (std::string line; std::getline(file, line);) {
        torn = file.eof();
        auto record = decode_record(line, {path, ++number});
        if (!record)
            results.damaged_lines.push_back(number);
        else if (auto* rows = std::get_if<RowsRecord>(&*record))
            results.rows_by_key[rows->key] = std::move(rows->rows);
        else
            results.run = std::get<RunRecord>(std::move(*record));
    }
    return torn;
}

}  // namespace

Rows Results::rows() const {
    Rows all;
    for (const std::string& key : run.value().keys) {
        const auto found = rows_by_key.find(key);
        if (found == rows_by_key.end()) continue;
        for (const Row& row : found->second) all.push_back(&row);
    }
    return all;
}

std::size_t Results::pending() const {
    return std::ranges::count_if(run.value().keys,
                                 [&](const std::string& key) { return !rows_by_key.contains(key); });
}

std::filesystem::path journal_path(const std::filesystem::path& folder) { return folder / "journal.jsonl"; }

Results read_results(const std::filesystem::path& folder) {
    require_file(journal_path(folder), {});
    Results results;
    read_journal(journal_path(folder), results);
    if (!results.run) throw InputError({journal_path(folder)}, "this journal records no run");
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
    ends_torn_ = read_journal(path_, results_);
}

void Journal::append(RunRecord record) {
    write_line(encode_record(record));
    results_.run = std::move(record);
}

void Journal::append(RowsRecord record) {
    write_line(encode_record(record));
    results_.rows_by_key[record.key] = std::move(record.rows);
}

void Journal::write_line(std::string line) {
    if (std::exchange(ends_torn_, false)) line.insert(0, 1, '\n');
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t written = write(file_.get(), rest.data(), rest.size());
        if (written < 0)
            throw MachineError(fmt::format("cannot write '{}': {}", path_.string(), std::strerror(errno)));
        rest.remove_prefix(written);
    }
    // A written line survives the process. Surviving the machine costs milliseconds, so it is done seldom.
    if (seconds_since(synced_) < 1) return;
    fdatasync(file_.get());
    synced_ = Clock::now();
}

}  // namespace flagsweep
