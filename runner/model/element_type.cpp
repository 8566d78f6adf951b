#include "model/element_type.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <map>

namespace flagsweep {
namespace {

constexpr std::array<ElementTraits, element_type_count> all_traits{{
    {"f16", 2, true, true, 11, -14},
    {"bf16", 2, true, true, 8, -126},
    {"f32", 4, true, true, 24, -126},
    {"f64", 8, true, true, 53, -1022},
    {"i8", 1, false, true, 0, 0},
    {"u8", 1, false, false, 0, 0},
    {"i16", 2, false, true, 0, 0},
    {"u16", 2, false, false, 0, 0},
    {"i32", 4, false, true, 0, 0},
    {"u32", 4, false, false, 0, 0},
    {"i64", 8, false, true, 0, 0},
    {"u64", 8, false, false, 0, 0},
    {"bool", 1, false, false, 0, 0},
    {"e4m3", 1, true, true, 4, -6, false},
    {"e5m2", 1, true, true, 3, -14},
}};

using TypesByName = std::map<std::string, ValueType, std::less<>>;

void add_type(TypesByName& types, ElementType element, std::initializer_list<const char*> spellings,
              std::initializer_list<const char*> vector_stems) {
    const std::size_t bytes = traits(element).bytes;
    types[std::string(traits(element).name)] = {element, 1, bytes};
    for (const char* spelling : spellings) types[spelling] = {element, 1, bytes};
    for (const std::string stem : vector_stems) {
        // Three lanes align as one; the others as a whole, up to 16 bytes.
        for (std::size_t lanes = 1; lanes <= 4; ++lanes)
            types[stem + std::to_string(lanes)] = {
                element, lanes, lanes == 3 ? bytes : std::min<std::size_t>(bytes * lanes, 16)};
        if (bytes != 8) continue;
        types[stem + "4_16a"] = {element, 4, 16};
        types[stem + "4_32a"] = {element, 4, 32};
    }
}

const TypesByName& types_by_name() {
    static const TypesByName table = [] {
        TypesByName types;
        add_type(types, ElementType::f16, {"half", "__half", "at::Half", "c10::Half"}, {});
        add_type(types, ElementType::bf16, {"nv_bfloat16", "__nv_bfloat16", "at::BFloat16", "c10::BFloat16"},
                 {});
        add_type(types, ElementType::e4m3, {"__nv_fp8_e4m3", "at::Float8_e4m3fn", "c10::Float8_e4m3fn"}, {});
        add_type(types, ElementType::e5m2, {"__nv_fp8_e5m2", "at::Float8_e5m2", "c10::Float8_e5m2"}, {});
        add_type(types, ElementType::f32, {"float"}, {"float"});
        add_type(types, ElementType::f64, {"double"}, {"double"});
        add_type(types, ElementType::i8, {"char", "signed char", "int8_t"}, {"char"});
        add_type(types, ElementType::u8, {"unsigned char", "uchar", "uint8_t"}, {"uchar"});
        add_type(types, ElementType::i16, {"short", "short int", "int16_t"}, {"short"});
        add_type(types, ElementType::u16, {"unsigned short", "unsigned short int", "ushort", "uint16_t"},
                 {"ushort"});
        add_type(types, ElementType::i32, {"int", "signed", "signed int", "int32_t"}, {"int"});
        add_type(types, ElementType::u32, {"unsigned", "unsigned int", "uint", "uint32_t"}, {"uint"});
        add_type(types, ElementType::i64,
                 {"long", "long int", "long long", "long long int", "int64_t", "ptrdiff_t"},
                 {"long", "longlong"});
        add_type(types, ElementType::u64,
                 {"unsigned long", "unsigned long int", "unsigned long long", "unsigned long long int",
                  "ulong", "uint64_t", "size_t"},
                 {"ulong", "ulonglong"});
        add_type(types, ElementType::boolean, {}, {});
        for (const char* name : {"half2", "__half2"}) types[name] = {ElementType::f16, 2, 4};
        for (const char* name : {"nv_bfloat162", "__nv_bfloat162"}) types[name] = {ElementType::bf16, 2, 4};
        for (const std::size_t lanes : {2, 4})
            for (const ElementType type : {ElementType::e4m3, ElementType::e5m2})
                types["__nv_fp8x" + std::to_string(lanes) + "_" + std::string(to_string(type))] = {
                    type, lanes, lanes};
        return types;
    }();
    return table;
}

}  // namespace

const ElementTraits& traits(ElementType type) { return all_traits.at(static_cast<std::size_t>(type)); }

double largest_float(ElementType type) {
    const ElementTraits& format = traits(type);
    const int lacking = format.has_infinity ? 0 : 1;
    return std::ldexp(2 - std::ldexp(1.0, 1 + lacking - format.precision), 1 + lacking - format.min_exponent);
}

std::string_view usual_relative_tolerance(ElementType type) {
    switch (type) {
        case ElementType::f64: return "1e-12";
        case ElementType::f16: return "2e-3";
        case ElementType::bf16: return "1e-2";
        case ElementType::e4m3: return "0.06";
        case ElementType::e5m2: return "0.12";
        default: return "1e-5";
    }
}

std::optional<ValueType> parse_value_type(std::string_view name) {
    if (name.starts_with("std::")) name.remove_prefix(std::string_view("std::").size());
    const auto found = types_by_name().find(name);
    return found == types_by_name().end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> value_type_names() {
    std::vector<std::string> names;
    for (const auto& [name, type] : types_by_name()) names.push_back(name);
    return names;
}

}  // namespace flagsweep
