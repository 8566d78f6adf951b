#include "sweep/sampling.hpp"

#include <algorithm>

#include "metrics/timing.hpp"

namespace flagsweep {
namespace {

/// What events promise. No interval is narrower, however well the samples agree.
constexpr double event_resolution_us = 0.5;
constexpr std::size_t fewest_samples = 7;

class Sampler {
public:
    Sampler(Device::Loaded& program, Device::Loaded* baseline, const RunSettings& settings)
        : program_(program), baseline_(baseline), settings_(settings) {}

    TimeSamples run() {
        if (!program_.time(settings_.cold_l2)) return {};  // also wakes a device that idled
        // Each look is a chance to stop on luck, so they grow rarer.
        for (std::size_t next_look = fewest_samples;; next_look += next_look / 2) {
            while (samples_.times_us.size() < next_look && !is_out_of_time()) take_turns();
            if (is_out_of_time() || is_narrow()) break;
        }
        if (baseline_ != nullptr) samples_.speedup = speedup();
        return std::move(samples_);
    }

private:
    double sample(Device::Loaded& timed) const {
        return std::max(timed.time(settings_.cold_l2).value(), event_resolution_us);
    }

    void sample_baseline() {
        try {
            if (baseline_ != nullptr) baseline_us_.push_back(sample(*baseline_));
        } catch (const VariantFailure& failure) {
            if (failure.fault() == Fault::machine) throw;
            samples_.baseline_failure = failure.what();
            baseline_ = nullptr;
        }
    }

    /// Each goes first in every other pair, so that neither gains from its place.
    void take_turns() {
        const bool baseline_first = samples_.times_us.size() % 2 == 0;
        if (baseline_first) sample_baseline();
        samples_.times_us.push_back(sample(program_));
        if (!baseline_first) sample_baseline();
    }

    Speedup speedup() const { return paired_speedup(baseline_us_, samples_.times_us, event_resolution_us); }

    bool is_out_of_time() const {
        return samples_.times_us.size() >= fewest_samples &&
               seconds_since(start_) > settings_.timing_budget_s;
    }

    bool is_narrow() const {
        const double median_us = summarise_times(samples_.times_us).median_us;
        const double allowed = std::max(settings_.timing_precision, event_resolution_us / median_us);
        if (median_uncertainty(samples_.times_us) > allowed * median_us) return false;
        if (baseline_ == nullptr) return true;
        const Speedup exact = paired_speedup(baseline_us_, samples_.times_us, 0);
        return std::max(*exact.high - exact.ratio, exact.ratio - *exact.low) <= allowed * exact.ratio;
    }

    Device::Loaded& program_;
    Device::Loaded* baseline_;
    const RunSettings& settings_;
    Clock::time_point start_ = Clock::now();
    TimeSamples samples_;
    std::vector<double> baseline_us_;
};

}  // namespace

TimeSamples sample_times(Device::Loaded& program, Device::Loaded* baseline, const RunSettings& settings) {
    return Sampler(program, baseline, settings).run();
}

}  // namespace flagsweep
