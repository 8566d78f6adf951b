#pragma once

#include "results/report/search_table.hpp"
#include "studies/search/exhibit.hpp"

namespace flagsweep::search {

struct Outcome {
    SearchLine line;  // what is known before the search; `describe` fills in the rest
    std::string baseline;
    Findings findings;
    std::optional<Census> census;
    std::array<std::optional<Exhibit>, record_count> exhibits;
    bool was_interrupted = false;
};

/// Completes the outcome's line, and gives the account for a terminal.
std::string describe(const Contest& contest, Outcome& outcome);

/// For progress: "1.2e+07 ulp", "a new NaN or infinity".
std::string score_text(Score score, Measure measure);

/// Empty unless a try has one or two inputs.
std::vector<MapCell> map_of(const Contest& contest, const Findings& findings);

}  // namespace flagsweep::search
