#pragma once

#include <string>

#include "analysis/analysis.hpp"

namespace flagsweep::html {

/// The most important thing that the run found, in one sentence.
std::string headline_of(const Analysis& analysis);

}  // namespace flagsweep::html
