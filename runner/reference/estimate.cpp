#include "reference/estimate.hpp"

#include <algorithm>
#include <array>

#include "base/clones.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t dot_lanes = 8;

/// Separate sums, laid out so that the compiler keeps them in vector registers.
struct DotLanes {
    std::array<double, dot_lanes> high{};
    std::array<double, dot_lanes> low{};
    std::array<double, dot_lanes> rounded{};  // the sum of the magnitudes of all results that were rounded
};

FLAGSWEEP_CLONE_FOR("fma")
void add_to_lanes(const double* __restrict a, const double* __restrict b, std::size_t groups,
                  DotLanes& __restrict lanes) {
    for (; groups > 0; --groups, a += dot_lanes, b += dot_lanes) {
        for (std::size_t lane = 0; lane < dot_lanes; ++lane) {
            const double product = a[lane] * b[lane];
            const double sum = lanes.high[lane] + product;
            const double lost =
                std::fma(a[lane], b[lane], -product) + addition_error(lanes.high[lane], product, sum);
            lanes.high[lane] = sum;
            lanes.low[lane] += lost;
            lanes.rounded[lane] += std::fabs(lost) + std::fabs(lanes.low[lane]);
        }
    }
}

}  // namespace

Estimate compensated_dot(std::span<const double> a, const double* b) {
    DotLanes lanes;
    add_to_lanes(a.data(), b, a.size() / dot_lanes, lanes);
    if (const std::size_t rest = a.size() % dot_lanes; rest != 0) {
        std::array<double, dot_lanes> last_a{};
        std::array<double, dot_lanes> last_b{};
        std::copy_n(&a[a.size() - rest], rest, last_a.begin());
        std::copy_n(&b[a.size() - rest], rest, last_b.begin());
        add_to_lanes(last_a.data(), last_b.data(), 1, lanes);
    }
    Estimate total{.error = underflow_allowance};
    for (std::size_t lane = 0; lane < dot_lanes; ++lane)
        total.add({lanes.high[lane], lanes.low[lane], unit_roundoff * lanes.rounded[lane]});
    return total;
}

}  // namespace flagsweep
