#include "backend/emulator/hopper/special_unit.hpp"

#include <bit>
#include <cmath>

#include "backend/emulator/hopper/interpolator.hpp"

namespace flagsweep::hopper::unit {
namespace {

constexpr std::uint32_t sign_bit = 0x80000000;
constexpr std::uint32_t f32_one = 0x3f800000;

/// A floating-point layout in 32 bits.
struct WordFormat {
    int fraction_bits;
    int bias;

    constexpr std::uint32_t infinity() const { return (2U * bias + 1) << fraction_bits; }
    constexpr bool is_nan(std::uint32_t x) const { return (x & ~sign_bit) > infinity(); }
    constexpr bool is_infinite(std::uint32_t x) const { return (x & ~sign_bit) == infinity(); }
    constexpr bool is_flushed(std::uint32_t x) const { return (x & infinity()) == 0; }
    constexpr int exponent(std::uint32_t x) const {
        return static_cast<int>((x & infinity()) >> fraction_bits) - bias;
    }
    /// The f32 in [1, 4) with the significand of x and the parity of its exponent.
    constexpr std::uint32_t reduced(std::uint32_t x) const {
        const std::uint32_t fraction = x << (23 - fraction_bits) & 0x7fffff;
        return f32_one + ((exponent(x) & 1U) << 23) + fraction;
    }
    /// sum * 2^scale, cut toward zero.
    constexpr std::uint32_t truncate(std::int64_t sum, int scale) const {
        if (sum == 0) return 0;
        const auto magnitude = static_cast<std::uint64_t>(sum);
        const int zeros = std::countl_zero(magnitude);
        const int field = 63 - zeros + scale + bias;
        if (field <= 0) return 0;
        if (field > 2 * bias) return infinity();
        const auto fraction = static_cast<std::uint32_t>(magnitude << zeros << 1 >> (64 - fraction_bits));
        return static_cast<std::uint32_t>(field) << fraction_bits | fraction;
    }
};

constexpr WordFormat f32_word = {.fraction_bits = 23, .bias = 127};
constexpr WordFormat f64_upper_word = {.fraction_bits = 20, .bias = 1023};

template <std::size_t Size>
std::int64_t look_up(const std::array<Segment, Size>& table, TablePosition position) {
    return segment_sum(table[position.segment], position.offset);
}

template <const WordFormat& format>
std::uint32_t reciprocal(std::uint32_t x) {
    const std::uint32_t sign = x & sign_bit;
    if (format.is_nan(x)) return nan;
    if (format.is_infinite(x)) return sign;
    if (format.is_flushed(x)) return sign | format.infinity();
    const std::int64_t sum = look_up(rcp_segments, rcp_position(format.reduced(x)));
    return sign | format.truncate(sum, -sum_places - format.exponent(x));
}

template <const WordFormat& format>
std::uint32_t reciprocal_root(std::uint32_t x) {
    if (format.is_flushed(x)) return (x & sign_bit) | format.infinity();
    if (x > format.infinity()) return nan;  // the negative numbers too
    if (x == format.infinity()) return 0;
    const std::uint32_t reduced = format.reduced(x);
    const std::int64_t sum =
        reduced == f32_one ? std::int64_t{1} << sum_places : look_up(rsqrt_segments, root_position(reduced));
    return format.truncate(sum, -sum_places - (format.exponent(x) >> 1));
}

std::uint32_t sine_of(std::uint32_t quarter_turns) {
    const std::uint32_t sign = (quarter_turns >> 24 & 1) << 31;
    return sign | f32_word.truncate(look_up(sin_segments, sine_position(quarter_turns)), -sum_places);
}

}  // namespace

std::uint32_t rcp(std::uint32_t x) { return reciprocal<f32_word>(x); }
std::uint32_t rsqrt(std::uint32_t x) { return reciprocal_root<f32_word>(x); }
std::uint32_t rcp_upper_word(std::uint32_t x) { return reciprocal<f64_upper_word>(x); }
std::uint32_t rsqrt_upper_word(std::uint32_t x) { return reciprocal_root<f64_upper_word>(x); }

std::uint32_t sqrt(std::uint32_t x) {
    if (f32_word.is_flushed(x)) return x & sign_bit;
    if (x > f32_word.infinity()) return nan;
    if (x == f32_word.infinity()) return x;
    const std::int64_t sum = look_up(sqrt_segments, root_position(x));
    return f32_word.truncate(sum, (f32_word.exponent(x) >> 1) - sum_places);
}

std::uint32_t ex2(std::uint32_t x) {
    if (f32_word.is_nan(x)) return nan;
    const bool negative = (x & sign_bit) != 0;
    if (f32_word.exponent(x) >= 7) return negative ? 0 : f32_word.infinity();
    auto fixed = static_cast<std::int32_t>(std::fabs(std::bit_cast<float>(x)) * 0x1p23F);
    // The fraction is complemented, not negated, so it is one unit too low unless it is zero.
    if (negative) fixed = (fixed & 0x7fffff) == 0 ? -fixed : ~fixed;
    const std::int64_t sum = look_up(ex2_segments, fraction_position(static_cast<std::uint32_t>(fixed)));
    return f32_word.truncate(sum, (fixed >> 23) - sum_places);
}

std::uint32_t lg2(std::uint32_t x) {
    if (f32_word.is_flushed(x)) return sign_bit | f32_word.infinity();
    if (x > f32_word.infinity()) return nan;
    if (x == f32_word.infinity()) return x;
    if (x == f32_one) return 0;
    const std::int64_t fraction = look_up(lg2_segments, fraction_position(x)) >> (sum_places - lg2_places);
    const std::int64_t fixed = f32_word.exponent(x) * (std::int64_t{1} << lg2_places) + fraction;
    if (fixed >= 0) return f32_word.truncate(fixed, -lg2_places);
    return sign_bit | f32_word.truncate(~fixed, -lg2_places);
}

std::uint32_t sin(std::uint32_t x) {
    if ((x & ~sign_bit) >= f32_word.infinity()) return nan;
    return (x & sign_bit) ^ sine_of(quarter_turns(std::bit_cast<float>(x)));
}

std::uint32_t cos(std::uint32_t x) {
    if ((x & ~sign_bit) >= f32_word.infinity()) return nan;
    return sine_of(quarter_turns(std::bit_cast<float>(x)) + (1U << 23));
}

std::uint32_t tanh(std::uint32_t x) {
    if (f32_word.is_nan(x)) return nan;
    if (f32_word.exponent(x) < tanh_first_exponent) return x;
    if (f32_word.exponent(x) >= tanh_end_exponent) return (x & sign_bit) | f32_one;
    return (x & sign_bit) | f32_word.truncate(look_up(tanh_segments, tanh_position(x)), -sum_places);
}

}  // namespace flagsweep::hopper::unit
