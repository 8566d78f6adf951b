#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "base/descriptor.hpp"
#include "results/journal/records.hpp"

namespace flagsweep {

class JournalIndex;

/// What is stored beside a key's rows, and on which line.
struct Provenance {
    std::size_t line = 0;  // 0 for rows that were not recalled
    std::vector<double> timeouts_s;
    std::string program;
    std::string printed;
};

/// What a journal says: its latest run, and the latest rows under each of that run's keys.
struct Results {
    std::optional<RunRecord> run;
    std::unordered_map<std::string, std::vector<Row>> rows_by_key;
    std::vector<int> damaged_lines;
    /// Keys whose rows a --fresh run has yet to replace. The tables still show them.
    std::unordered_set<std::string> outdated;
    std::unordered_map<std::string, Provenance> provenance;

    /// The latest run's rows, in its order.
    Rows rows() const { return rows_under(run.value().keys); }
    Rows rows_under(const std::vector<std::string>& keys) const;
    /// How many of its variants and libraries have no rows yet, or outdated ones.
    std::size_t pending() const;
    /// Leaves the outdated rows out, for uses in which they would pass for new ones.
    void drop_outdated();
    /// The record that stores a key's rows.
    RowsRecord record_of(const std::string& key) const;
};

std::filesystem::path journal_path(const std::filesystem::path& folder);

/// "o/journal.jsonl: line 3 is damaged or incomplete, and is left out"; empty if no line is.
std::string damage_note(const std::filesystem::path& folder, const std::vector<int>& lines);

bool has_run(const std::filesystem::path& folder);

/// Throws InputError where the folder holds no run.
Results read_results(const std::filesystem::path& folder);

/// The append-only record of an output folder, locked against a second writer.
class Journal {
public:
    /// Creates the folder if need be. Throws InputError if it cannot be written or is in use.
    explicit Journal(const std::filesystem::path& folder);
    ~Journal();
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;

    /// Brings what earlier runs stored under these keys into `results`. Call it once, before appending.
    void recall(const std::vector<std::string>& keys);

    const Results& results() const { return results_; }
    std::size_t lines_at_opening() const { return lines_at_opening_; }

    /// These throw MachineError. The rows keep their address until their key is appended again.
    void append(RunRecord record);
    const std::vector<Row>& append(RowsRecord record);

    /// Returns once all lines are on the disk.
    void sync();

private:
    void write_line(std::string line);
    void sync_in_background(const std::stop_token& stop);

    std::filesystem::path path_;
    Descriptor file_;
    std::unique_ptr<JournalIndex> index_;
    Results results_;
    std::size_t lines_at_opening_ = 0;
    bool ends_torn_ = false;

    std::mutex sync_mutex_;
    std::condition_variable_any written_;
    bool unsynced_ = false;
    int sync_error_ = 0;
    std::jthread syncer_;
};

}  // namespace flagsweep
