#pragma once

#include <cstddef>
#include <vector>

#include "data/csv/encoder.hpp"
#include "data/data_file.hpp"

namespace flagsweep {

struct CsvTable {
    Shape shape;  // already fitted to the one that the config gives
    std::vector<std::byte> bytes;
};

/// Throws InputError naming file, row and column.
CsvTable read_csv(const DataFile& file, CsvElements elements);

}  // namespace flagsweep
