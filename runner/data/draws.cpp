#include "data/draws.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/clones.hpp"
#include "data/elements.hpp"

namespace flagsweep {
namespace {

/// An integer below 2^52 as a double, in operations that vector units have.
double small_to_double(std::uint64_t x) {
    return std::bit_cast<double>(x | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
}

/// In (0, 1).
double open_unit(std::uint64_t word) { return (small_to_double(word >> 12) + 0.5) * 0x1p-52; }

template <std::size_t terms>
double polynomial(const std::array<double, terms>& coefficients, double x) {
    double sum = coefficients.back();
#pragma GCC unroll 16
    for (std::size_t k = terms - 1; k > 0; --k) sum = sum * x + coefficients[k - 1];
    return sum;
}

/// 1/first!, 1/(first + step)!, ...
template <std::size_t terms>
constexpr std::array<double, terms> inverse_factorials(std::size_t first, std::size_t step) {
    std::array<double, terms> series{};
    for (std::size_t k = 0; k < terms; ++k) {
        double factorial = 1;
        for (std::size_t n = 2; n <= first + k * step; ++n) factorial *= static_cast<double>(n);
        series[k] = 1 / factorial;
    }
    return series;
}

/// For a positive x = m 2^e with m near 1: log m = 2 atanh(s) = 2 (s + s^3/3 + ...), s = (m - 1)/(m + 1).
double portable_log2(double x) {
    constexpr std::array series{1.0,      1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,
                                1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19};
    constexpr auto lowest_m = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
    constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
    const bool is_subnormal = x < std::numeric_limits<double>::min();
    const auto bits = std::bit_cast<std::uint64_t>(is_subnormal ? x * 0x1p64 : x) + (one - lowest_m);
    const double exponent = small_to_double(bits >> 52) - (is_subnormal ? 1023.0 + 64 : 1023.0);
    const auto m = std::bit_cast<double>((bits << 12 >> 12) + lowest_m);
    const double s = (m - 1) / (m + 1);
    return exponent + 2 * std::numbers::log2e * s * polynomial(series, s * s);
}

double nearest_whole(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

double power_of_two(double whole) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(whole + (0x1p52 + 1023)) << 52);
}

double portable_exp2(double x) {
    constexpr auto series = inverse_factorials<14>(0, 1);
    const double whole = nearest_whole(x);
    const double half = nearest_whole(x / 2);  // two steps reach the subnormals and the last binade
    return polynomial(series, (x - whole) * std::numbers::ln2) * power_of_two(half) *
           power_of_two(whole - half);
}

}  // namespace

void draw_words(RandomStream stream, std::uint64_t first, std::span<std::uint64_t> into) {
    for (std::size_t pair = 0; pair < into.size() / 2; ++pair) {
        const philox2x64_ctr_t random = philox2x64_R(10, {{first / 2 + pair, stream.number}}, {{stream.key}});
        into[2 * pair] = random.v[0];
        into[2 * pair + 1] = random.v[1];
    }
}

FLAGSWEEP_IN_VECTORS
void shape_uniform(const std::uint64_t* words, const double* a, const double* b, std::span<double> into) {
    for (std::size_t k = 0; k < into.size(); ++k) {
        // A coarse and a fine step, so that values near zero have all their bits too. Halves cannot overflow.
        const double half_width = b[k] / 2 - a[k] / 2;
        const double coarse = half_width * (small_to_double(words[k] >> 32) * 0x1p-32);
        const double fine = half_width * (small_to_double(words[k] & 0xffffffff) * 0x1p-63);
        const double value = a[k] + coarse + coarse + fine;
        into[k] = value == b[k] ? a[k] : value;
    }
}

FLAGSWEEP_IN_VECTORS
void shape_log_uniform(const std::uint64_t* words, const double* a, const double* b, std::span<double> into) {
    for (std::size_t k = 0; k < into.size(); ++k) {
        const double low = std::min(a[k], b[k]);
        const double high = std::max(a[k], b[k]);
        const double start = portable_log2(low);
        const double value = portable_exp2(start + (portable_log2(high) - start) * open_unit(words[k]));
        const double raised = value < low ? low : value;
        const double within = raised > high ? high : raised;
        into[k] = low > 0 ? within : std::numeric_limits<double>::quiet_NaN();
    }
}

/// Box and Muller's transform, with the angle drawn in one octant and mirrored into the others.
FLAGSWEEP_IN_VECTORS
void shape_normal(const std::uint64_t* words, const double* mean, const double* sd, std::span<double> into) {
    constexpr auto sine_series = inverse_factorials<9>(1, 2);
    constexpr auto cosine_series = inverse_factorials<9>(0, 2);
    const auto signed_by = [](double x, std::uint64_t bit) {
        return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) ^ bit << 63);
    };
    for (std::size_t pair = 0; pair < into.size() / 2; ++pair) {
        const std::size_t k = 2 * pair;
        const std::uint64_t turn = words[k + 1];
        const double radius = std::sqrt(-2 * std::numbers::ln2 * portable_log2(open_unit(words[k])));
        const double angle = open_unit(turn) * (std::numbers::pi / 4);
        const double sine = angle * polynomial(sine_series, -angle * angle);
        const double cosine = polynomial(cosine_series, -angle * angle);
        const bool exchange = (turn & 4) != 0;
        into[k] = radius * signed_by(exchange ? sine : cosine, turn);
        into[k + 1] = radius * signed_by(exchange ? cosine : sine, turn >> 1);
    }
    for (std::size_t k = 0; k < into.size(); ++k) into[k] = mean[k] + sd[k] * into[k];
}

std::vector<long double> special_values(ElementType type) {
    const ElementTraits& format = traits(type);
    const auto [lowest, highest] = range_of(type);
    if (!format.is_float) {
        if (format.is_signed) return {0, 1, -1, lowest, highest};
        return {0, 1, highest - 1, highest};
    }
    const long double normal = std::ldexp(1.0L, format.min_exponent);
    const long double tiniest = std::ldexp(normal, 1 - format.precision);
    std::vector<long double> values{std::numeric_limits<long double>::quiet_NaN()};
    for (const long double x :
         {0.0L, tiniest, normal * 0.375L, normal - tiniest, normal, 1.0L, highest, HUGE_VALL})
        if (std::isfinite(x) || format.has_infinity) values.insert(values.end(), {x, -x});
    return values;
}

}  // namespace flagsweep
