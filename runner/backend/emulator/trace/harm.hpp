#pragma once

#include "backend/emulator/trace/pass.hpp"

namespace flagsweep::emulator::trace {

/// Harm that has reached an output.
struct Harm {
    struct Witness {
        std::size_t index = 0;
        DoubleDouble truth;
        double weight = 1;
    };

    Hazard hazard;
    const StoredOutput* output = nullptr;

    /// For a loss of digits, which is the code's fault only if the problem is not that sensitive by itself:
    /// the precision in which it happened, the elements that show it, and their weighted error.
    int precision = 0;
    std::vector<Witness> witnesses;
    double error = 0;

    /// Whether a pass with inputs that were moved by one rounding has true values that are nearly as far off.
    bool is_explained_by(Pass& perturbed) const;
};

/// The first cause in the order of Hazard::Kind. `is_complete` says whether all the output's elements were
/// made.
std::optional<Harm> find_harm(Pass& pass, const StoredOutput& output, bool is_complete);

}  // namespace flagsweep::emulator::trace
