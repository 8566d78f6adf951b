#pragma once

#include <cmath>
#include <limits>

#include "backend/emulator/machine/lanes.hpp"

/// Where the GPU's floating point goes beyond IEEE 754, or chooses among what it allows.
namespace flagsweep::emulator {

inline constexpr float canonical_nan = std::bit_cast<float>(0x7fffffffU);

/// An f32 operation has only one NaN to give.
template <typename... Sources>
float settle_nan(float result, Sources... /*unused*/) {
    return std::isnan(result) ? canonical_nan : result;
}

inline double quieted(double nan) { return std::bit_cast<double>(to_word(nan) | u64{1} << 51); }

/// An f64 operation passes on the last of the NaNs among `sources`.
template <typename... Sources>
double settle_nan(double result, Sources... sources) {
    auto nan = std::bit_cast<double>(0xfff8000000000000);
    ((nan = std::isnan(sources) ? sources : nan), ...);
    return std::isnan(result) ? quieted(nan) : result;
}

inline float flush_subnormal(float x) {
    return std::fabs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0F, x) : x;
}

/// A result is flushed if it is below the smallest normal number after rounding to 24 bits, which
/// subnormal numbers lack. `doubled` is the same operation on twice the value, and so has them.
inline float flush_result(float result, float doubled) {
    const bool is_tiny = std::fabs(doubled) < 2 * std::numeric_limits<float>::min();
    return settle_nan(is_tiny ? std::copysign(0.0F, result) : result);
}

/// `.sat`: NaN and -0 become +0.
template <typename T>
T saturate_to_unit(T x) {
    return x > 0 ? (x < 1 ? x : T{1}) : T{0};
}

/// A NaN is passed over, and -0 is below +0.
template <typename T>
T float_minimum(T a, T b) {
    const T ordered = a == b ? from_word<T>(to_word(a) | to_word(b)) : (a < b ? a : b);
    return settle_nan(std::isnan(b) ? a : ordered, a, b);
}

template <typename T>
T float_maximum(T a, T b) {
    const T ordered = a == b ? from_word<T>(to_word(a) & to_word(b)) : (a > b ? a : b);
    return settle_nan(std::isnan(b) ? a : ordered, a, b);
}

/// The variants of `min` and `max`.
constexpr u32 wants_maximum = 1;
constexpr u32 wants_nan = 2;
constexpr u32 wants_xor_sign = 4;

inline u32 extremum_variant(const ptx::Instruction& instruction) {
    return (instruction.opcode == "max" ? wants_maximum : 0) | (instruction.has("NaN") ? wants_nan : 0) |
           (instruction.has("xorsign") ? wants_xor_sign : 0);
}

inline float extremum(float a, float b, u32 variant) {
    if ((variant & wants_nan) != 0 && std::isunordered(a, b)) return canonical_nan;
    const auto pick = (variant & wants_maximum) != 0 ? float_maximum<float> : float_minimum<float>;
    if ((variant & wants_xor_sign) == 0) return pick(a, b);
    const float magnitude = pick(std::fabs(a), std::fabs(b));
    return settle_nan(std::signbit(a) != std::signbit(b) ? -magnitude : magnitude);
}

}  // namespace flagsweep::emulator
