#pragma once

#include <optional>

namespace flagsweep {

struct RunSettings {
    double timeout_s = 60;
    int determinism_runs = 3;
    bool cold_l2 = true;
    double reference_timeout_s = 600;
    /// Sampling of one program ends when its intervals are this narrow, or the budget is spent.
    double timing_precision = 0.005;
    double timing_budget_s = 0.01;
    /// For each case's search for bugs. Without it, the cases share a small part of the sweep's time.
    std::optional<double> diagnosis_budget_s;
};

}  // namespace flagsweep
