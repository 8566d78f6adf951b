#pragma once

#include <string>
#include <vector>

#include "model/row.hpp"

// Phrases that the parts of the answer share.
namespace flagsweep {

/// "a", "a and b", "a, b and c"; past `most`, "a, b and 5 more".
std::string listed(const std::vector<std::string>& items, std::size_t most = 8);

/// What a flag does, or what a diagnosis's cause is, in a few words. A setting such as "ftz=true" has its
/// own.
std::string_view meaning_of(const std::string& name);

/// "y[3] is inf, and should be 120", for a `pattern` that takes the element, its value and its reference.
std::string cite(const Row& row, const WorstElement& element, std::string_view pattern);

/// "error goes from 3.5e-08 to 0.000154". Both rows must have one.
std::string error_change_text(const Row& from, const Row& to);

/// How a row stands to the limit that it takes the most of: "rel_l2_err is 2e-07, 20% of its limit of 1e-06".
std::string tolerance_text(const Row& row);

/// "6 of 32 values change, by up to 2.4e-07 (4.1e-08 in norm)", from the baseline's.
std::string difference_text(const Row& row);

}  // namespace flagsweep
