#pragma once

#include <string>

#include "model/row.hpp"

namespace flagsweep {

/// The causes of differences, worst first, in plain words; at most `most` of them.
std::string explain_causes(const Rows& rows, std::size_t most);

/// What the sweep cannot vouch for, the fastest variants within tolerance, the inputs tried, and how to
/// set the flags.
std::string explain_choices(const Rows& rows);

}  // namespace flagsweep
