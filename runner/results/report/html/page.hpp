#pragma once

#include <filesystem>
#include <string>

#include "results/analysis/analysis.hpp"
#include "results/journal/journal.hpp"

namespace flagsweep::html {

/// report.html for the run in `folder`, with the lines of its blame.csv. `analysis` is of `results`.
std::string render_page(const Results& results, const Analysis& analysis,
                        const std::filesystem::path& folder);

}  // namespace flagsweep::html
