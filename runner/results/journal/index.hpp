#pragma once

#include <filesystem>
#include <span>
#include <unordered_map>

#include "base/descriptor.hpp"
#include "results/journal/records.hpp"

namespace flagsweep {

/// Where a journal's records are. Only the rows asked for are parsed, so a folder that has seen many runs
/// costs no more memory than its last.
class JournalIndex {
public:
    struct Found {
        RowsRecord record;
        std::size_t line = 0;  // 0 if there is none
    };

    /// Throws InputError for a newer format.
    explicit JournalIndex(const std::filesystem::path& path);

    const std::optional<RunRecord>& latest_run() const { return latest_run_; }
    std::size_t lines() const { return lines_; }
    /// Whether the last line lacks its newline, as after a kill or a full disk.
    bool ends_torn() const { return ends_torn_; }
    /// Those met so far, in order.
    std::vector<int> damaged_lines() const;

    /// A damaged line after the latest run, if rows follow it that are not that run's.
    std::optional<int> line_of_lost_run() const;

    /// The latest whole record under each key.
    std::vector<Found> read(std::span<const std::string> keys);

private:
    struct Place {
        off_t offset = 0;
        std::size_t length = 0;
        std::size_t line = 0;
        bool damaged = false;
    };

    void add(std::string_view text, const Place& place);
    Found read_latest(std::vector<Place>& places) const;

    std::filesystem::path path_;
    Descriptor file_;
    std::unordered_map<std::string, std::vector<Place>> places_;
    std::optional<RunRecord> latest_run_;
    std::vector<int> unreadable_lines_;
    std::size_t latest_run_line_ = 0;
    std::size_t lines_ = 0;
    int last_format_ = 0;
    bool ends_torn_ = false;
};

}  // namespace flagsweep
