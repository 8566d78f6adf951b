#pragma once

#include <filesystem>
#include <vector>

#include "results/report/table.hpp"

namespace flagsweep {

/// What one tab holds, its headings included.
struct TabSize {
    std::size_t rows = 1'048'576;
    std::size_t columns = 16'384;
};

/// A tab for each sheet, or several where it is too long or too wide for one. Replaces the file atomically,
/// and holds one row at a time. Throws MachineError.
void write_workbook(const std::filesystem::path& path, const std::vector<Sheet>& sheets, TabSize limit = {});

}  // namespace flagsweep
