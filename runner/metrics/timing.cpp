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

/// Among the geometric means of any two of the ratios, and of each with itself; the least has rank 1. There
/// are too many to list, so it is found by bisection.
double mean_of_rank(const std::vector<double>& sorted, double rank) {
    const auto count_up_to = [&](double product) {
        std::size_t count = 0;
        for (std::size_t low = 0, end = sorted.size(); low < end;) {
            if (sorted[low] * sorted[end - 1] <= product)
                count += end - low++;
            else
                --end;
        }
        return static_cast<double>(count);
    };
    double below = 0;
    double above = sorted.back() * sorted.back();
    for (double middle = above / 2; below < middle && middle < above; middle = (below + above) / 2)
        (count_up_to(middle) >= rank ? above : below) = middle;
    return std::sqrt(above);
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
    const auto pairs = static_cast<double>(ratios.size());
    const double means = pairs * (pairs + 1) / 2;
    const double ratio = mean_of_rank(ratios, std::ceil(means / 2));
    // The count of means below the truth is Wilcoxon's statistic, which is nearly normal.
    const double rank = std::floor(means / 2 - 1.96 * std::sqrt(means * (2 * pairs + 1) / 12) + 0.5);
    if (rank < 1) return {ratio};
    return no_narrower_than_the_clock(ratio,
                                      {mean_of_rank(ratios, rank), mean_of_rank(ratios, means + 1 - rank)},
                                      variant_us, resolution_us);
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
