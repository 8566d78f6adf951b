#pragma once

#include <functional>
#include <vector>

#include "engine/device.hpp"
#include "model/row.hpp"
#include "model/run_settings.hpp"

namespace flagsweep {

/// What variants are timed against.
struct TimedBaseline {
    Device::Loaded& program;
    std::vector<double> latest_us;  // its last few samples, from before this variant
};

struct TimeSamples {
    std::vector<double> times_us;
    std::optional<Speedup> speedup;
    /// Why there is no speed-up, where the baseline's turn ended badly.
    std::string baseline_failure;
};

/// Times `program`, in turns with `baseline` if there is one, until the intervals are narrow or the budget
/// is spent. `after_run` may look at the outputs of each of the program's runs. Throws VariantFailure for
/// the program's own failures.
TimeSamples sample_times(Device::Loaded& program, TimedBaseline* baseline, const RunSettings& settings,
                         const std::function<void()>& after_run);

}  // namespace flagsweep
