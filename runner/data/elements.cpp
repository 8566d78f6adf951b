#include "data/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "expr/expression.hpp"
#include "model/small_floats.hpp"

namespace flagsweep {
namespace {

/// Calls `visit` with a zero of the C++ type that holds an element's bits.
template <typename Visit>
auto with_storage_type(ElementType type, Visit visit) {
    switch (type) {
        case ElementType::f32: return visit(float{});
        case ElementType::f64: return visit(double{});
        case ElementType::i8: return visit(std::int8_t{});
        case ElementType::i16: return visit(std::int16_t{});
        case ElementType::i32: return visit(std::int32_t{});
        case ElementType::i64: return visit(std::int64_t{});
        case ElementType::u32: return visit(std::uint32_t{});
        case ElementType::u64: return visit(std::uint64_t{});
        case ElementType::e4m3:
        case ElementType::e5m2:
        case ElementType::u8:
        case ElementType::boolean: return visit(std::uint8_t{});
        default: return visit(std::uint16_t{});
    }
}

template <typename T>
T read_unaligned(const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <typename T>
void write_unaligned(T value, std::byte* into) {
    std::memcpy(into, &value, sizeof value);
}

ElementRange compute_range(ElementType type) {
    const ElementTraits& format = traits(type);
    if (format.is_float) return {-largest_float(type), largest_float(type)};
    const long double count =
        type == ElementType::boolean ? 2 : std::ldexp(1.0L, static_cast<int>(format.bytes) * 8);
    return format.is_signed ? ElementRange{-count / 2, count / 2 - 1} : ElementRange{0, count - 1};
}

/// Adding a power of two whose last place is the target's makes the processor do the rounding.
std::uint16_t narrow_to_small_float(double value, int fraction_bits, std::int64_t min_exponent,
                                    SmallFloatBits special) {
    if (std::isnan(value)) return special.nan;
    const double magnitude = std::min(std::fabs(value), 0x1p200);
    const std::int64_t exponent =
        std::max((std::bit_cast<std::int64_t>(magnitude) >> 52) - 1023, min_exponent);
    const std::int64_t power = (exponent + 1023 + 52 - fraction_bits) << 52;
    const std::int64_t significand =
        std::bit_cast<std::int64_t>(magnitude + std::bit_cast<double>(power)) - power;
    const std::int64_t bits =
        std::min<std::int64_t>(((exponent - min_exponent) << fraction_bits) + significand, special.overflow);
    return static_cast<std::uint16_t>(bits | (std::signbit(value) ? special.sign : 0));
}

template <typename Bits>
void narrow_to_small_floats(const ElementTraits format, std::span<const double> values, std::byte* into) {
    const SmallFloatBits special(format);
    for (std::size_t k = 0; k < values.size(); ++k)
        write_unaligned(static_cast<Bits>(narrow_to_small_float(values[k], format.precision - 1,
                                                                format.min_exponent, special)),
                        into + sizeof(Bits) * k);
}

}  // namespace

const ElementRange& range_of(ElementType type) {
    static const auto ranges = [] {
        std::array<ElementRange, element_type_count> all{};
        for (std::size_t k = 0; k < all.size(); ++k) all[k] = compute_range(static_cast<ElementType>(k));
        return all;
    }();
    return ranges[static_cast<std::size_t>(type)];
}

long double load_element(ElementType type, const std::byte* from) {
    if (type == ElementType::f16) return f16_to_float(read_unaligned<std::uint16_t>(from));
    if (type == ElementType::bf16) return bf16_to_float(read_unaligned<std::uint16_t>(from));
    if (type == ElementType::e4m3) return e4m3_to_float(read_unaligned<std::uint8_t>(from));
    if (type == ElementType::e5m2) return e5m2_to_float(read_unaligned<std::uint8_t>(from));
    return with_storage_type(type, [&]<typename T>(T) -> long double { return read_unaligned<T>(from); });
}

bool store_element(ElementType type, long double value, std::byte* into) {
    if (std::isnan(value)) value = std::numeric_limits<long double>::quiet_NaN();
    if (is_small_float(type)) {
        const std::uint16_t bits = round_to_small_float(value, type);
        std::memcpy(into, &bits, traits(type).bytes);
        const long double stored = load_element(type, into);
        return std::fpclassify(stored) == std::fpclassify(value) || std::isfinite(stored);
    }
    return with_storage_type(type, [&]<typename T>(T) {
        if constexpr (std::is_integral_v<T>) {
            if (!(value >= range_of(type).lowest && value <= range_of(type).highest)) return false;
        }
        const auto stored = static_cast<T>(value);
        write_unaligned(stored, into);
        return std::is_integral_v<T> ? stored == value : std::isinf(stored) == std::isinf(value);
    });
}

bool store_element(ElementType type, const Real& value, std::byte* into) {
    return (traits(type).is_float || value.is_integer()) && store_element(type, value.to_extended(), into);
}

std::string misfit_cause(ElementType type, long double value) {
    const auto [lowest, highest] = range_of(type);
    const std::string_view name = traits(type).name;
    if (traits(type).is_float)
        return fmt::format("is beyond the range of {}, which ends at {:.6g}", name,
                           static_cast<double>(highest));
    if (value < lowest || value > highest)
        return fmt::format("is beyond the range of {}, {} to {}", name, to_string(Value(lowest)),
                           to_string(Value(highest)));
    return fmt::format("is not a whole number, as {} needs", name);
}

void narrow_elements(ElementType type, std::span<const double> values, std::byte* into) {
    if (is_fp8(type)) return narrow_to_small_floats<std::uint8_t>(traits(type), values, into);
    if (is_small_float(type)) return narrow_to_small_floats<std::uint16_t>(traits(type), values, into);
    with_storage_type(type, [=]<typename T>(T) {
        for (std::size_t k = 0; k < values.size(); ++k) {
            const auto narrow = static_cast<T>(values[k]);
            write_unaligned(std::isnan(narrow) ? std::numeric_limits<T>::quiet_NaN() : narrow,
                            into + sizeof(T) * k);
        }
    });
}

}  // namespace flagsweep
