#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/data_file.hpp"

namespace flagsweep {

enum class FirstColumn : std::uint8_t {
    numbers,
    names,    // skipped, whatever it holds
    counter,  // skipped, and must count the rows
};

/// One way to read a text file as a table.
struct CsvLayout {
    char separator = ',';
    char decimal_mark = 0;  // 0: the first number that has one decides
    std::size_t first_line = 1;
    std::size_t margin = 0;  // empty columns on the left
    FirstColumn first_column = FirstColumn::numbers;
    std::size_t width = 0;     // cells in a row, after the margin; 0: as many as in the first
    std::string_view caution;  // for the user, where another reading is conceivable
};

/// The readings that the file's start allows, likeliest first. There are several only where `file.shape`
/// can tell them apart; where nothing can, it throws InputError.
std::vector<CsvLayout> possible_layouts(const DataFile& file, const std::string& head);

}  // namespace flagsweep
