#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace flagsweep {

struct SampleCell {
    enum class Kind : std::uint8_t { empty, number, label, other };

    std::string text;
    Kind kind = Kind::empty;
};

struct SampleRow {
    std::size_t line = 0;
    std::vector<SampleCell> cells;  // never empty, and the last is not an empty cell
    std::size_t cells_written = 0;  // the empty ones at the end included

    bool has_number() const;
    /// Numbers, perhaps with gaps, perhaps after a name.
    bool looks_like_data() const;
};

/// The top left corner of a file, split at one separator.
struct CsvSample {
    /// A row keeps no more cells than this.
    static constexpr std::size_t max_width = 32;

    char separator = ',';
    std::vector<SampleRow> rows;
    std::size_t width = 0;          // the most common among the rows that look like data
    std::size_t rows_of_width = 0;  // how many of them have it
};

/// `head` comes from `head_of`.
CsvSample sample_csv(const std::string& head, char separator);

/// Split at the separator that makes the most rows of numbers, or the one that a `sep=` line names.
CsvSample best_csv_sample(const std::string& head);

}  // namespace flagsweep
