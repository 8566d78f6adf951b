#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

enum class ElementType : std::uint8_t { f16, bf16, f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, boolean };

struct ElementTraits {
    std::string_view name;
    std::size_t bytes;
    bool is_float;
    bool is_signed;
    int precision;     // significand bits, the hidden one included; 0 for integers
    int min_exponent;  // of the smallest normal number; 0 for integers
};

const ElementTraits& traits(ElementType type);
inline std::string_view to_string(ElementType type) { return traits(type).name; }

/// A scalar type, or one of CUDA's vectors of it such as `float4`.
struct ValueType {
    ElementType element = ElementType::f32;
    std::size_t lanes = 1;
    std::size_t alignment = 4;

    std::size_t bytes() const { return traits(element).bytes * lanes; }
};

/// Reads `f32`, a C spelling (`unsigned int`, `int64_t`, `__half`) or a vector type.
std::optional<ValueType> parse_value_type(std::string_view name);

/// Every name that parse_value_type accepts.
std::vector<std::string> value_type_names();

}  // namespace flagsweep
