#include "metrics/timing.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace flagsweep {
namespace {

std::vector<double> in_order(std::span<const double> samples) {
    std::vector<double> sorted(samples.begin(), samples.end());
    std::ranges::sort(sorted);
    return sorted;
}

double quantile(const std::vector<double>& sorted, double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     place - std::floor(place));
}

/// The count of samples below the true median is binomial, so the k-th from each end enclose it unless
/// fewer than k fall on one side. Gives the narrowest pair that misses with at most `risk`.
std::optional<std::pair<double, double>> median_interval(const std::vector<double>& sorted, double risk) {
    const auto count = static_cast<double>(sorted.size());
    double log_term = -count * std::log(2.0);
    double tail = 0;
    std::size_t k = 0;
    for (; (tail += std::exp(log_term)) <= risk / 2; ++k)
        log_term += std::log((count - static_cast<double>(k)) / static_cast<double>(k + 1));
    if (k == 0) return std::nullopt;
    return std::pair(sorted[k - 1], sorted[sorted.size() - k]);
}

Speedup no_narrower_than_the_clock(double ratio, std::pair<double, double> interval,
                                   std::span<const double> variant_us, double resolution_us) {
    const double shorter_us = quantile(in_order(variant_us), 0.5) * std::min(ratio, 1.0);
    const double blur = 1 + resolution_us / shorter_us;
    return {ratio, std::min(interval.first, ratio / blur), std::max(interval.second, ratio * blur)};
}

}  // namespace

Timing summarise_times(std::span<const double> times_us) {
    const auto sorted = in_order(times_us);
    Timing timing{.median_us = quantile(sorted, 0.5), .samples = sorted.size()};
    if (sorted.size() > 2)
        timing.noise = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / timing.median_us;
    return timing;
}

double median_uncertainty(std::span<const double> samples) {
    const auto sorted = in_order(samples);
    const auto interval = median_interval(sorted, 0.05);
    if (!interval) return HUGE_VAL;
    const double median = quantile(sorted, 0.5);
    return std::max(median - interval->first, interval->second - median);
}

Speedup paired_speedup(std::span<const double> baseline_us, std::span<const double> variant_us,
                       double resolution_us) {
    std::vector<double> ratios(variant_us.size());
    std::ranges::transform(baseline_us, variant_us, ratios.begin(), std::divides<>());
    std::ranges::sort(ratios);
    const double ratio = quantile(ratios, 0.5);
    const auto interval = median_interval(ratios, 0.05);
    return interval ? no_narrower_than_the_clock(ratio, *interval, variant_us, resolution_us)
                    : Speedup{ratio};
}

Speedup speedup_over_steady(std::span<const double> baseline_us, std::span<const double> variant_us,
                            double resolution_us) {
    const auto baseline = in_order(baseline_us);
    const auto variant = in_order(variant_us);
    const double ratio = quantile(baseline, 0.5) / quantile(variant, 0.5);
    const auto below = median_interval(variant, 0.025);
    if (!below || !median_interval(baseline, 0.025)) return {ratio};
    return no_narrower_than_the_clock(
        ratio, {baseline.front() / below->second, baseline.back() / below->first}, variant_us, resolution_us);
}

Speedup unpaired_speedup(std::span<const double> baseline_us, std::span<const double> other_us) {
    const auto baseline = in_order(baseline_us);
    const auto other = in_order(other_us);
    Speedup speedup{.ratio = quantile(baseline, 0.5) / quantile(other, 0.5)};
    // Each median gets half of the 5% risk.
    const auto above = median_interval(baseline, 0.025);
    const auto below = median_interval(other, 0.025);
    if (above && below) {
        speedup.low = above->first / below->second;
        speedup.high = above->second / below->first;
    }
    return speedup;
}

}  // namespace flagsweep
