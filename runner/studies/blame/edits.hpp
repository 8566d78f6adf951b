#pragma once

#include "studies/blame/blame.hpp"

namespace flagsweep {

/// "kernel.cu:12"
std::string short_name(const SourceLine& line);

/// What to write on the culprit's line.
std::string edit_for(const Culprit& culprit, const Blame& blame);

/// All steps from the user's source to the mixed program.
std::vector<std::string> edits_for(const Blame& blame);

}  // namespace flagsweep
