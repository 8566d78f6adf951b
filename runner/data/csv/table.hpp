#pragma once

#include <cstddef>
#include <vector>

#include "data/csv/encoder.hpp"
#include "data/data_file.hpp"

namespace flagsweep {

struct CsvTable {
    Shape shape;  // already fitted to the one that the config gives
    std::vector<std::byte> bytes;
    /// "read 2 x 2; skipped the heading in row 1 ('x')"; empty if the file is nothing but its numbers.
    std::string note;
};

/// Throws InputError naming file, row and column.
CsvTable read_csv(const DataFile& file, CsvElements elements);

}  // namespace flagsweep
