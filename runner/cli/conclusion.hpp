#pragma once

#include "cli/commands.hpp"

namespace flagsweep {

/// Shows what a run or a merge found, and gives the exit status that its rows call for.
ExitStatus conclude(const Rows& rows, const RunRecord& run, const CommandLine& line);

}  // namespace flagsweep
