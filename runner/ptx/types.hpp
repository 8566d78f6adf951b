#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace flagsweep::ptx {

// clang-format off
enum class Type : std::uint8_t {
    pred,
    b8, b16, b32, b64, b128,
    u8, u16, u32, u64, u16x2,
    s8, s16, s32, s64, s16x2,
    f16, f16x2, bf16, bf16x2, tf32, f32, f64, e4m3x2, e5m2x2
};
// clang-format on

enum class Space : std::uint8_t { generic, global, constant, shared, local, param };

/// Both take the name without its dot.
std::optional<Type> parse_type(std::string_view name);
std::optional<Space> parse_space(std::string_view name);

std::string_view to_string(Type type);

/// In bytes; a predicate counts as one.
unsigned size_of(Type type);

inline bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s16x2; }
inline bool is_float(Type type) { return type >= Type::f16; }

}  // namespace flagsweep::ptx
