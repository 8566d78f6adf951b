#pragma once

#include <vector>

#include "model/row.hpp"
#include "sweep/device.hpp"

namespace flagsweep {

struct TimeSamples {
    std::vector<double> times_us;  // empty where the back end does not time
    std::optional<Speedup> speedup;
};

/// Times `program`, in turns with `baseline` if there is one, until the result is tight or time is up.
TimeSamples sample_times(Device::Loaded& program, Device::Loaded* baseline, bool cold_l2);

}  // namespace flagsweep
