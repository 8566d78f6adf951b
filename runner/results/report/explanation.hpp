#pragma once

#include <optional>
#include <string>

#include "results/analysis/analysis.hpp"
#include "results/journal/journal.hpp"

namespace flagsweep {

/// For a terminal: each kernel's statements, and then the findings. Unless `everything`, only the worst few
/// findings have their details.
std::string answer_text(const Analysis& analysis, bool everything);

/// The same, with what the sweep does not show, its inputs, and how to set the flags.
std::string explain(const Analysis& analysis, bool everything);

struct Notice {
    std::string title;
    std::string text;
};

/// What of the config the results lack, if anything.
std::optional<Notice> missing_part(const Results& results);

}  // namespace flagsweep
