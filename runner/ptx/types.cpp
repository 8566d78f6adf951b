#include "ptx/types.hpp"

#include <array>

namespace flagsweep::ptx {
namespace {

struct TypeRow {
    std::string_view name;
    unsigned bytes;
};

// In the order of Type.
constexpr std::array<TypeRow, 25> type_rows{{
    {"pred", 1}, {"b8", 1},    {"b16", 2},    {"b32", 4},    {"b64", 8},  {"b128", 16},  {"u8", 1},
    {"u16", 2},  {"u32", 4},   {"u64", 8},    {"u16x2", 4},  {"s8", 1},   {"s16", 2},    {"s32", 4},
    {"s64", 8},  {"s16x2", 4}, {"f16", 2},    {"f16x2", 4},  {"bf16", 2}, {"bf16x2", 4}, {"tf32", 4},
    {"f32", 4},  {"f64", 8},   {"e4m3x2", 2}, {"e5m2x2", 2},
}};

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
    for (std::size_t index = 0; index < type_rows.size(); ++index)
        if (type_rows[index].name == name) return static_cast<Type>(index);
    return std::nullopt;
}

std::optional<Space> parse_space(std::string_view name) {
    if (name == "global") return Space::global;
    if (name == "const") return Space::constant;
    if (name == "shared" || name == "shared::cta") return Space::shared;
    if (name == "local") return Space::local;
    if (name == "param" || name == "param::entry" || name == "param::func") return Space::param;
    return std::nullopt;
}

std::string_view to_string(Type type) { return type_rows[static_cast<std::size_t>(type)].name; }

unsigned size_of(Type type) { return type_rows[static_cast<std::size_t>(type)].bytes; }

}  // namespace flagsweep::ptx
