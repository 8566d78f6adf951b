#pragma once

#include <algorithm>

#include "backend/emulator/instructions/float_rules.hpp"

namespace flagsweep::emulator {

constexpr double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<u64>(1023 + exponent) << 52);
}

/// A binary format narrower than f32. Its numbers are the low bits of a u32; higher bits are ignored.
/// Without infinities, the top exponent holds ordinary numbers and one NaN.
template <int exponent_bits, int fraction_bits, bool has_infinity = true>
struct SmallFloat {
    static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
    static constexpr u32 sign = 1U << (exponent_bits + fraction_bits);
    static constexpr u32 nan = sign - 1;
    static constexpr u32 smallest_normal = 1U << fraction_bits;
    static constexpr u32 infinity = sign - smallest_normal;
    static constexpr u32 largest = (has_infinity ? infinity : nan) - 1;
    static constexpr u32 one = u32{bias} << fraction_bits;

    static bool is_nan(u32 bits) { return (bits & nan) > (has_infinity ? infinity : largest); }

    static float widen(u32 bits) {
        const u32 magnitude = bits & nan;
        const float finite = std::bit_cast<float>(magnitude << (23 - fraction_bits)) *
                             static_cast<float>(power_of_two(127 - bias));
        const u32 unsigned_bits = magnitude > largest ? 0x7f800000 : to_word(finite);
        return is_nan(bits) ? canonical_nan
                            : std::bit_cast<float>(unsigned_bits | ((bits & sign) != 0 ? 0x80000000 : 0));
    }

    /// Rounds once, in the host's rounding mode, by adding a number whose last place is the result's.
    static u32 narrow(double x) {
        const double binade = std::bit_cast<double>(to_word(x) & 0x7ff0000000000000);
        const double bounded = std::min(std::max(binade, power_of_two(1 - bias)), power_of_two(bias + 2));
        const double shifter = std::copysign(bounded * power_of_two(52 - fraction_bits), x);
        double rounded = (x + shifter) - shifter;
        // At the top of f64's range, what is too large overflows as the rounding mode wants.
        if (has_infinity) rounded = rounded * power_of_two(1023 - bias) * power_of_two(bias - 1023);
        const u64 fields = to_word(rounded * power_of_two(bias - 1023)) >> (52 - fraction_bits);
        const u64 bits = (fields & nan) | (to_word(x) >> 63 << (exponent_bits + fraction_bits));
        return static_cast<u32>(std::isnan(x) ? nan : bits);
    }

    static u32 narrow_finite(double x) {
        const double limit = widen(largest);
        return narrow(std::isnan(x) ? x : std::clamp(x, -limit, limit));
    }

    static u32 flush(u32 bits) { return (bits & nan) < smallest_normal ? bits & sign : bits; }
    static u32 relu(u32 bits) { return is_nan(bits) ? nan : (bits & sign) != 0 ? 0 : bits; }
    static u32 saturate(u32 bits) {
        return is_nan(bits) || (bits & sign) != 0 ? 0 : std::min(bits & nan, one);
    }
};

using Half = SmallFloat<5, 10>;
using BrainFloat = SmallFloat<8, 7>;
using TensorFloat = SmallFloat<8, 10>;
using E5M2 = SmallFloat<5, 2>;
using E4M3 = SmallFloat<4, 3, false>;

/// a + b, with the last bit set if it is inexact, so that rounding it again is like rounding once.
/// The host must round to nearest.
inline double add_rounding_to_odd(double a, double b) {
    const double sum = a + b;
    const double part = sum - a;
    const double error = (a - (sum - part)) + (b - part);
    const u64 toward_zero = to_word(sum) - ((to_word(error) ^ to_word(sum)) >> 63);
    return std::fabs(error) > 0 ? std::bit_cast<double>(toward_zero | 1U) : sum;
}

/// Rounded to nearest. The product of two small floats is exact in f64.
template <typename Format>
u32 small_multiply_add(u32 a, u32 b, u32 c) {
    return Format::narrow(add_rounding_to_odd(double{Format::widen(a)} * Format::widen(b), Format::widen(c)));
}

/// f64 has more than twice the digits, so rounding twice does no harm to a sum.
template <typename Format>
u32 small_add(u32 a, u32 b) {
    return Format::narrow(double{Format::widen(a)} + Format::widen(b));
}

}  // namespace flagsweep::emulator
