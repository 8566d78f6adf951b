#include "model/small_floats.hpp"

#include <algorithm>
#include <cmath>

#include "model/element_type.hpp"

namespace flagsweep {
namespace {

std::uint16_t round_to_16_bits(long double value, const ElementTraits& format) {
    const int fraction_bits = format.precision - 1;
    const long infinity = 0x7fffL >> fraction_bits << fraction_bits;
    if (std::isnan(value)) return static_cast<std::uint16_t>(infinity | 1L << (fraction_bits - 1));
    const long sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isinf(value)) return static_cast<std::uint16_t>(sign | infinity);
    const int exponent = std::max(std::ilogb(value), format.min_exponent);
    // The hidden bit, and a carry out of the rounding, each add one to the exponent's field.
    const long significand = std::lrint(std::scalbn(std::fabs(value), fraction_bits - exponent));
    const long magnitude = (static_cast<long>(exponent - format.min_exponent) << fraction_bits) + significand;
    return static_cast<std::uint16_t>(sign | std::min(magnitude, infinity));
}

}  // namespace

std::uint16_t round_to_f16(long double value) { return round_to_16_bits(value, traits(ElementType::f16)); }
std::uint16_t round_to_bf16(long double value) { return round_to_16_bits(value, traits(ElementType::bf16)); }

}  // namespace flagsweep
