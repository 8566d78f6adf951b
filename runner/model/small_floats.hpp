#pragma once

#include <bit>
#include <cstdint>

#include "model/element_type.hpp"

namespace flagsweep {

inline float bf16_to_float(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

inline float f16_to_float(std::uint16_t bits) {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
    if ((bits & 0x7c00U) == 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | magnitude);
    // In a float's fields the number is too small by the difference of the biases, subnormals included.
    return std::bit_cast<float>(sign | magnitude) * 0x1p112F;
}

inline float e5m2_to_float(std::uint8_t bits) { return f16_to_float(static_cast<std::uint16_t>(bits << 8)); }

inline float e4m3_to_float(std::uint8_t bits) {
    const std::uint32_t sign = (bits & 0x80U) << 24;
    if ((bits & 0x7fU) == 0x7fU) return std::bit_cast<float>(sign | 0x7fc00000U);
    return std::bit_cast<float>(sign | (bits & 0x7fU) << 20) * 0x1p120F;
}

inline bool is_small_float(ElementType type) { return traits(type).is_float && traits(type).bytes <= 2; }

/// The bits of a float type of one or two bytes.
struct SmallFloatBits {
    std::uint16_t sign;
    std::uint16_t overflow;  // what follows the largest number: infinity, or else NaN
    std::uint16_t nan;

    explicit SmallFloatBits(const ElementTraits& format);
};

/// Rounded once, to nearest even. What is too large for e4m3 becomes NaN.
std::uint16_t round_to_small_float(long double value, ElementType type);
inline std::uint16_t round_to_f16(long double value) { return round_to_small_float(value, ElementType::f16); }
inline std::uint16_t round_to_bf16(long double value) {
    return round_to_small_float(value, ElementType::bf16);
}

}  // namespace flagsweep
