#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace flagsweep {

/// One cause of a difference, in plain words.
struct Finding {
    const Row* row = nullptr;
    std::string cause;  // a flag, a diagnosis's cause, or "a wrong baseline"
    std::string headline;
    std::vector<std::string> details;     // each a sentence or a few
    const Attribution* change = nullptr;  // where the cause is a flag
};

/// What a flag does, or what a diagnosis's cause is, in a few words.
std::string_view meaning_of(const std::string& name);

/// Worst first.
std::vector<Finding> findings_of(const Analysis& analysis);

/// The sentence that stands in their place where there are none.
std::string verdict_without_findings(const Analysis& analysis);

/// What the sweep cannot vouch for.
std::vector<std::string> limits_of(const Analysis& analysis);

/// "use_fast_math, at 1.25 times (1.21 to 1.29) the baseline's speed", with its ties and doubts.
std::string choice_text(const Choice& choice);

/// For a terminal: `most` findings in full, and a line on the rest.
std::string explain_causes(const Analysis& analysis, std::size_t most);

/// For a terminal: what changed and what to do, on one screen or else with everything.
std::string explain(const Analysis& analysis, bool everything);

}  // namespace flagsweep
