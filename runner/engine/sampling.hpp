#pragma once

#include <functional>
#include <vector>

#include "engine/device.hpp"
#include "model/row.hpp"
#include "model/run_settings.hpp"

namespace flagsweep {

inline constexpr std::size_t fewest_samples = 7;

/// A program that is timed, and what came of it.
struct Contender {
    Device::Loaded* program = nullptr;
    /// Its first samples serve as determinism runs: if one leaves other fingerprints than these, the callback
    /// finds that run's outputs on the device.
    Fingerprints first_run;
    std::function<void()> on_other_outputs;

    std::vector<double> times_us;
    bool waited_for_host = false;
    std::optional<Speedup> speedup;
    std::optional<VariantFailure> failure;
};

/// Times the programs in rounds, so that drift affects all alike, until each one's intervals are narrow or
/// its budget is spent. The baseline has a turn in every round; it may be one of them, or null.
void time_in_rounds(Device& device, const std::vector<Contender*>& contenders, Contender* baseline,
                    const RunSettings& settings);

}  // namespace flagsweep
