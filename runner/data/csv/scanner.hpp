#pragma once

#include <cstddef>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include "model/errors.hpp"

namespace flagsweep {

/// Receives a file's cells in order. Comments and blank lines never reach it.
class CsvSink {
public:
    virtual ~CsvSink() = default;
    virtual void cell(std::string_view text) = 0;
    virtual void end_row() = 0;

    /// Of the row's first character, from 1; kept by the scanner.
    std::size_t line = 0;
};

/// The file as UTF-8, after any byte-order mark.
std::unique_ptr<std::istream> open_text(const std::filesystem::path& path);

/// The start of each of the first lines, with comments blanked: enough to recognise a layout by.
std::string head_of(std::istream& text);

/// A `separator` of ' ' means any run of blanks. `path` is for messages.
void scan_csv(std::istream& text, char separator, const std::filesystem::path& path, CsvSink& sink);

/// "x.csv:3:2: error: row 3, column 2 <cause>". Rows are the file's lines, as a spreadsheet shows them.
InputError cell_error(const std::filesystem::path& path, std::size_t line, std::size_t column,
                      std::string_view cause);

}  // namespace flagsweep
