#pragma once

#include "studies/trace/traced_case.hpp"

namespace flagsweep {

/// For a terminal: each output's hottest lines among their neighbours, with a bar for each line's share.
std::string heat_listing(const TracedCase& traced);

}  // namespace flagsweep
