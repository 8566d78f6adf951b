#include "engine/sampling.hpp"

#include <algorithm>

#include "metrics/timing.hpp"

namespace flagsweep {
namespace {

/// What events promise. No interval is narrower, however well the samples agree.
constexpr double event_resolution_us = 0.5;
constexpr std::size_t fewest_samples = 7;
/// A steady baseline runs after the second sample and after every fifth from there, the seventh included.
constexpr std::size_t steady_baseline_period = 5;

class Sampler {
public:
    Sampler(Device::Loaded& program, TimedBaseline* baseline, const RunSettings& settings,
            const std::function<void()>& after_run)
        : program_(program), baseline_(baseline), settings_(settings), after_run_(after_run) {
        if (baseline == nullptr) return;
        const auto latest =
            std::span(baseline->latest_us).last(std::min(baseline->latest_us.size(), fewest_samples));
        baseline_us_.assign(latest.begin(), latest.end());
    }

    TimeSamples run() {
        if (!sample_beside_steady_baseline()) sample_in_pairs();
        // The worker that replaced the failed one has yet to see the workload, and to read the conditions.
        if (!samples_.baseline_failure.empty()) sample_program();
        if (baseline_ != nullptr) baseline_->latest_us = std::move(baseline_us_);
        return std::move(samples_);
    }

private:
    /// Returns false as soon as the baseline turns out to vary.
    bool sample_beside_steady_baseline() {
        const auto take_turn = [&] {
            sample_program();
            if (samples_.times_us.size() % steady_baseline_period == 2) sample_baseline();
        };
        if (!baseline_is_steady()) return false;
        sample_until(take_turn, [&] { return !baseline_is_steady() || is_narrow(samples_.times_us); });
        if (!baseline_is_steady()) return false;
        samples_.speedup = speedup_over_steady(baseline_us_, samples_.times_us, event_resolution_us);
        return true;
    }

    void sample_in_pairs() {
        samples_.times_us.clear();
        baseline_us_.clear();
        // Each goes first in every other pair, so that neither gains from its place.
        const auto take_turn = [&] {
            const bool baseline_first = samples_.times_us.size() % 2 == 0;
            if (baseline_first) sample_baseline();
            sample_program();
            if (!baseline_first) sample_baseline();
        };
        sample_until(take_turn, [&] { return is_narrow(samples_.times_us) && speedup_is_narrow(); });
        if (baseline_ != nullptr)
            samples_.speedup = paired_speedup(baseline_us_, samples_.times_us, event_resolution_us);
    }

    void sample_until(const std::function<void()>& take_turn, const std::function<bool()>& is_done) {
        const auto is_out_of_time = [&] {
            return samples_.times_us.size() >= fewest_samples &&
                   seconds_since(start_) > settings_.timing_budget_s;
        };
        // Each look is a chance to stop on luck, so they grow rarer.
        for (std::size_t next_look = fewest_samples;; next_look += next_look / 2) {
            while (samples_.times_us.size() < next_look && !is_out_of_time()) take_turn();
            if (is_out_of_time() || is_done()) return;
        }
    }

    double sample(Device::Loaded& timed) const {
        return std::max(timed.time(settings_.cold_l2).value(), event_resolution_us);
    }

    void sample_program() {
        samples_.times_us.push_back(sample(program_));
        const auto pause = Clock::now();
        after_run_();
        start_ += Clock::now() - pause;
    }

    void sample_baseline() {
        try {
            if (baseline_ != nullptr) baseline_us_.push_back(sample(baseline_->program));
        } catch (const VariantFailure& failure) {
            if (failure.fault() == Fault::machine) throw;
            samples_.baseline_failure = failure.what();
            baseline_ = nullptr;
        }
    }

    /// How far a median may be in doubt, as a share of it.
    double allowed_doubt(std::span<const double> times_us) const {
        return std::max(settings_.timing_precision,
                        event_resolution_us / summarise_times(times_us).median_us);
    }

    bool is_narrow(std::span<const double> times_us) const {
        return median_uncertainty(times_us) <= allowed_doubt(times_us) * summarise_times(times_us).median_us;
    }

    /// A ratio has the doubt of both its times.
    bool speedup_is_narrow() const {
        if (baseline_ == nullptr) return true;
        const Speedup found = paired_speedup(baseline_us_, samples_.times_us, 0);
        return std::max(*found.high - found.ratio, found.ratio - *found.low) <=
               (allowed_doubt(baseline_us_) + allowed_doubt(samples_.times_us)) * found.ratio;
    }

    bool baseline_is_steady() const {
        if (baseline_ == nullptr || baseline_us_.size() < fewest_samples) return false;
        const auto [least, greatest] = std::ranges::minmax(baseline_us_);
        return greatest - least <= 2 * allowed_doubt(baseline_us_) * least;
    }

    Device::Loaded& program_;
    TimedBaseline* baseline_;
    const RunSettings& settings_;
    const std::function<void()>& after_run_;
    Clock::time_point start_ = Clock::now();
    TimeSamples samples_;
    std::vector<double> baseline_us_;
};

}  // namespace

TimeSamples sample_times(Device::Loaded& program, TimedBaseline* baseline, const RunSettings& settings,
                         const std::function<void()>& after_run) {
    return Sampler(program, baseline, settings, after_run).run();
}

}  // namespace flagsweep
