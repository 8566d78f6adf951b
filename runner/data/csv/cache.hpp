#pragma once

#include <memory>

#include "data/csv/table.hpp"

namespace flagsweep {

/// `read_csv`, remembered by the file's content: the plan, and then every case, ask for the same file.
std::shared_ptr<const CsvTable> cached_csv(const DataFile& file, CsvElements elements);

}  // namespace flagsweep
