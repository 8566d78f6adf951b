#include "sweep/sampling.hpp"

#include <algorithm>

#include "metrics/timing.hpp"

namespace flagsweep {
namespace {

constexpr double event_resolution_us = 0.5;
constexpr std::size_t fewest_samples = 7;
constexpr std::size_t samples_when_steady = 15;
constexpr std::size_t most_samples = 101;
constexpr double steady_noise = 0.005;
constexpr double sampling_budget_s = 0.03;

bool has_enough(const std::vector<double>& times_us, Clock::time_point start) {
    if (times_us.size() < fewest_samples) return false;
    if (times_us.size() >= most_samples || seconds_since(start) > sampling_budget_s) return true;
    return times_us.size() >= samples_when_steady && summarise_times(times_us).noise < steady_noise;
}

}  // namespace

TimeSamples sample_times(Device::Loaded& program, Device::Loaded* baseline, bool cold_l2) {
    if (!program.time(cold_l2)) return {};  // also wakes a device that idled while outputs were checked
    const auto sample = [&](Device::Loaded& timed) {
        return std::max(timed.time(cold_l2).value(), event_resolution_us);
    };
    TimeSamples samples;
    std::vector<double> baseline_us;
    for (const auto start = Clock::now(); !has_enough(samples.times_us, start);) {
        // Each goes first in every other pair, so that neither gains from its place.
        const bool baseline_first = samples.times_us.size() % 2 == 0;
        if (baseline != nullptr && baseline_first) baseline_us.push_back(sample(*baseline));
        samples.times_us.push_back(sample(program));
        if (baseline != nullptr && !baseline_first) baseline_us.push_back(sample(*baseline));
    }
    if (baseline != nullptr)
        samples.speedup = paired_speedup(baseline_us, samples.times_us, event_resolution_us);
    return samples;
}

}  // namespace flagsweep
