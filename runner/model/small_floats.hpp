#pragma once

#include <bit>
#include <cstdint>

namespace flagsweep {

inline float bf16_to_float(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

inline float f16_to_float(std::uint16_t bits) {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
    if ((bits & 0x7c00U) == 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | magnitude);
    // In a float's fields the number is too small by the difference of the biases, subnormals included.
    return std::bit_cast<float>(sign | magnitude) * 0x1p112F;
}

/// Rounded once, to nearest even.
std::uint16_t round_to_f16(long double value);
std::uint16_t round_to_bf16(long double value);

}  // namespace flagsweep
