#pragma once

#include "results/analysis/analysis.hpp"

namespace flagsweep {

/// Why a test of the variant should fail, in a sentence each. None if it passes in every kernel that ran it.
/// Throws InputError if none did.
std::vector<std::string> objections_to(const std::string& variant, const Analysis& analysis);

}  // namespace flagsweep
