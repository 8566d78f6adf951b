#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/errors.hpp"

namespace flagsweep {

/// Receives a file's cells in order.
class CsvSink {
public:
    virtual ~CsvSink() = default;
    virtual void cell(std::string_view text) = 0;
    virtual void end_row() = 0;
    /// A whole line that is blank or a comment, trimmed.
    virtual void pass_over(std::string_view /*text*/) {}
    /// A remark that follows the row's cells.
    virtual void remark() {}

    /// Of the row's first character, from 1; kept by the scanner.
    std::size_t line = 0;
    /// False for a table of text, in which any cell may look like a comment.
    bool has_comments = true;
};

/// The start of each of the first lines, with comments blanked: enough to recognise a layout by.
std::string head_of(std::string_view text);

/// A `separator` of ' ' means any run of blanks. `path` is for messages.
void scan_csv(std::string_view text, char separator, const std::filesystem::path& path, CsvSink& sink);

/// "x.csv:3:2: error: row 3, column 2 <cause>". Rows are the file's lines, as a spreadsheet shows them.
InputError cell_error(const std::filesystem::path& path, std::size_t line, std::size_t column,
                      std::string_view cause);

}  // namespace flagsweep
