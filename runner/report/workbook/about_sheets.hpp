#pragma once

#include <vector>

#include "journal/journal.hpp"
#include "report/table.hpp"

namespace flagsweep {

/// When, where and from what the run was made, and whether it is finished.
Sheet environment_sheet(const Results& results);

/// The meaning of every column of `sheets`.
Sheet legend_sheet(const std::vector<Sheet>& sheets);

}  // namespace flagsweep
