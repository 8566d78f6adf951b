#pragma once

#include "results/analysis/analysis.hpp"

// The parts of one kernel's answer.
namespace flagsweep {

/// One kernel's share of an analysis.
struct KernelView {
    std::vector<const Rows*> outputs;
    std::vector<const Summary*> variants;  // the baseline first
    std::vector<const Finding*> findings;
};

/// A verdict on each setting that people type, fast math first.
std::vector<Statement> verdicts_on(const KernelView& kernel);

/// Nothing where only the baseline ran.
std::optional<Statement> safe_flags_of(const KernelView& kernel);

/// What the `perturbed` row says of the variants. Nothing without that row.
std::optional<Statement> yardstick_of(const KernelView& kernel);

/// Nothing without times.
std::optional<Statement> fastest_of(const Choice& choice);

struct Match {
    Statement statement;
    const Row* variant = nullptr;  // null unless it gives the bits and the baseline does not
};

/// Which variant gives the bits of each reference file, and of the `serial` row.
std::vector<Match> matches_in(const KernelView& kernel);

}  // namespace flagsweep
