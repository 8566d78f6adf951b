#pragma once

#include <string>
#include <vector>

namespace flagsweep {

struct Analysis;
struct Row;

/// What a statement is about. A kernel's statements come in this order, but for the four verdicts on
/// settings, which follow the settings' order.
enum class Topic : std::uint8_t {
    bug,
    doubt,
    same_as_yours,
    fails,
    differs,
    within_tolerance,
    same_bits,
    unlike_yours,
    yardstick,
    safe_flags,
    fastest,
    to_search,
    hurt_elsewhere,
    searched
};

std::string_view to_string(Topic topic);

/// A sentence or two.
struct Statement {
    Topic topic = Topic::bug;
    std::string text;
};

struct KernelAnswer {
    std::string kernel;  // empty for all kernels together
    std::vector<Statement> statements;
};

/// What a careful colleague would say first. The terminal, the page and the workbook only lay it out.
struct Answer {
    std::string headline;
    /// Those with the worst news first.
    std::vector<KernelAnswer> kernels;
    /// What the sweep cannot vouch for.
    std::vector<std::string> limits;
    /// The variant to set: the one that gives the user's own bits, or else the fastest safe one. Null if
    /// nothing speaks for leaving the baseline.
    const Row* to_set = nullptr;
};

/// From all the other members of the analysis.
Answer answer_of(const Analysis& analysis);

}  // namespace flagsweep
