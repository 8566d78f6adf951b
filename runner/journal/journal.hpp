#pragma once

#include <filesystem>
#include <unordered_map>

#include "journal/records.hpp"
#include "process/channel.hpp"
#include "process/descriptor.hpp"

namespace flagsweep {

/// What a journal says: its latest run, and the latest rows under each key.
struct Results {
    std::optional<RunRecord> run;
    std::unordered_map<std::string, std::vector<Row>> rows_by_key;
    std::vector<int> damaged_lines;

    /// The latest run's rows, in its order.
    Rows rows() const;
    /// How many of its variants and libraries have no rows yet.
    std::size_t pending() const;
};

std::filesystem::path journal_path(const std::filesystem::path& folder);

/// Throws InputError where the folder holds no run.
Results read_results(const std::filesystem::path& folder);

/// The append-only record of an output folder, locked against a second writer.
class Journal {
public:
    /// Creates the folder if need be. Throws InputError if it cannot be written or is in use.
    explicit Journal(const std::filesystem::path& folder);

    const Results& results() const { return results_; }

    /// These throw MachineError.
    void append(RunRecord record);
    void append(RowsRecord record);

private:
    void write_line(std::string line);

    std::filesystem::path path_;
    Descriptor file_;
    Results results_;
    bool ends_torn_ = false;
    Clock::time_point synced_;
};

}  // namespace flagsweep
