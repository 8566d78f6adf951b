#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

// clang-format off
enum class ElementType : std::uint8_t {
    f16, bf16, f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, boolean, e4m3, e5m2
};
// clang-format on
constexpr std::size_t element_type_count = static_cast<std::size_t>(ElementType::e5m2) + 1;

struct ElementTraits {
    std::string_view name;
    std::size_t bytes;
    bool is_float;
    bool is_signed;
    int precision;     // significand bits, the hidden one included; 0 for integers
    int min_exponent;  // of the smallest normal number; 0 for integers
    /// Without it, a float type's top exponent holds ordinary numbers and one NaN.
    bool has_infinity = is_float;
};

const ElementTraits& traits(ElementType type);
inline std::string_view to_string(ElementType type) { return traits(type).name; }

inline bool is_fp8(ElementType type) { return type == ElementType::e4m3 || type == ElementType::e5m2; }

/// The largest finite number of a float type.
double largest_float(ElementType type);

/// A limit on the relative L2 error of an output of a float type, as text for a config. It allows about a
/// hundred roundings of the wide types, and a few of the narrow ones.
std::string_view usual_relative_tolerance(ElementType type);

/// A scalar type, or one of CUDA's vectors of it such as `float4`.
struct ValueType {
    ElementType element = ElementType::f32;
    std::size_t lanes = 1;
    std::size_t alignment = 4;

    std::size_t bytes() const { return traits(element).bytes * lanes; }
};

/// Reads `f32`, a C spelling (`unsigned int`, `int64_t`, `__half`, `at::Half`) or a vector type.
std::optional<ValueType> parse_value_type(std::string_view name);

/// Every name that parse_value_type accepts.
std::vector<std::string> value_type_names();

}  // namespace flagsweep
