#pragma once

#include "results/analysis/analysis.hpp"

// The parts of one kernel's answer.
namespace flagsweep {

/// One kernel's share of an analysis.
struct KernelView {
    std::vector<const Rows*> outputs;
    std::vector<const Summary*> variants;  // the baseline first
    std::vector<const Finding*> findings;
    std::vector<const SearchLine*> searches;
};

/// A verdict on each setting that people type, fast math first.
std::vector<Statement> verdicts_on(const KernelView& kernel);

/// Nothing where only the baseline ran.
std::optional<Statement> safe_flags_of(const KernelView& kernel);

/// What the `perturbed` row says of the variants. Nothing without that row.
std::optional<Statement> yardstick_of(const KernelView& kernel);

/// Nothing without times. `hurt` are the variants that a search has refuted.
std::optional<Statement> fastest_of(const Choice& choice, const std::vector<std::string>& hurt);

/// The variants that are safe on the config's inputs, and not on those that a search found.
std::vector<std::string> hurt_elsewhere(const KernelView& kernel);

/// What the searches found, and that one is due where flags are called safe.
std::vector<Statement> searches_on(const KernelView& kernel, bool calls_flags_safe);

/// For a folder that has searches and no run.
std::string headline_on_searches(const std::vector<SearchLine>& lines);

struct Match {
    Statement statement;
    const Row* variant = nullptr;  // null unless it gives the bits and the baseline does not
};

/// Which variant gives the bits of each reference file, and of the `serial` row.
std::vector<Match> matches_in(const KernelView& kernel);

}  // namespace flagsweep
