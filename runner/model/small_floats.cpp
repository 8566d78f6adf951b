#include "model/small_floats.hpp"

#include <algorithm>
#include <cmath>

namespace flagsweep {

SmallFloatBits::SmallFloatBits(const ElementTraits& format)
    : sign(format.bytes == 1 ? 0x80 : 0x8000),
      overflow(static_cast<std::uint16_t>(sign - (format.has_infinity ? 1 << (format.precision - 1) : 1))),
      nan(static_cast<std::uint16_t>(overflow | 1 << (format.precision - 2))) {}

std::uint16_t round_to_small_float(long double value, ElementType type) {
    const ElementTraits& format = traits(type);
    const SmallFloatBits bits(format);
    const int fraction_bits = format.precision - 1;
    if (std::isnan(value)) return bits.nan;
    const long sign = std::signbit(value) ? bits.sign : 0;
    if (std::isinf(value)) return static_cast<std::uint16_t>(sign | bits.overflow);
    const int exponent = std::max(std::ilogb(value), format.min_exponent);
    // The hidden bit, and a carry out of the rounding, each add one to the exponent's field.
    const long significand = std::lrint(std::scalbn(std::fabs(value), fraction_bits - exponent));
    const long magnitude = (static_cast<long>(exponent - format.min_exponent) << fraction_bits) + significand;
    return static_cast<std::uint16_t>(sign | std::min<long>(magnitude, bits.overflow));
}

}  // namespace flagsweep
