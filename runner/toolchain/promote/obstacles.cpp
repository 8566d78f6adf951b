#include "toolchain/promote/obstacles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "toolchain/promote/counterparts.hpp"

namespace flagsweep {
namespace {

bool contains_any(std::string_view text, std::string_view parts) {
    const auto list = split_at(parts, " ");
    return std::any_of(list.begin(), list.end(),
                       [&](const std::string& part) { return text.find(part) != std::string_view::npos; });
}

TokenSpan group_after(TokenSpan tokens, std::size_t at) {
    while (at < tokens.size() && tokens[at] != "(" && tokens[at] != "{") ++at;
    return tokens.subspan(at, after_group(tokens, at) - at);
}

/// Adding and taking away 2^23 or 1.5 * 2^23 rounds to an integer, and 2^12 + 1 splits a number in two.
bool is_rounding_constant(const Token& token) {
    if (!is_f32_literal(token)) return false;
    const double value = std::strtod(token.text.c_str(), nullptr);
    return value == 0x1.8p23 || value == 4097;
}

bool adds_two_to_the_23(TokenSpan tokens, std::size_t at) {
    return is_f32_literal(tokens[at]) && std::strtod(tokens[at].text.c_str(), nullptr) == 0x1p23 &&
           !is_one_of(token_at(tokens, at - 1).text, "* / *= /=") &&
           !is_one_of(token_at(tokens, at + 1).text, "* /");
}

/// As in `16 / sizeof(T)` and `sizeof(T) == 4`, which count or choose by f32's size.
bool compares_size_with_number(TokenSpan tokens, std::size_t at) {
    const TokenSpan operand = group_after(tokens, at);
    if (mentions(operand, "int unsigned char short long size_t uint32_t int32_t")) return false;
    const std::size_t after = at + 1 + operand.size();
    const auto is_number = [&](std::size_t index) {
        return token_at(tokens, index).kind == Token::Kind::number;
    };
    return (is_one_of(token_at(tokens, at - 1).text, "/ == != < > <= >=") && is_number(at - 2)) ||
           (is_one_of(token_at(tokens, after).text, "/ == != < > <= >=") && is_number(after + 1));
}

bool copies_bytes(TokenSpan tokens, std::size_t at) {
    const std::string& name = tokens[at].text;
    if (name == "memset") return !mentions(group_after(tokens, at), "sizeof");
    return is_one_of(name, "memcpy memmove __builtin_memcpy memcpy_async __pipeline_memcpy_async") ||
           (name == "malloc" && !mentions(group_after(tokens, at), "sizeof"));
}

std::string obstacle_at(TokenSpan tokens, std::size_t at, const NameSet& variables) {
    const Token& token = tokens[at];
    const std::string& name = token.text;
    if (is_rounding_constant(token) || adds_two_to_the_23(tokens, at))
        return fmt::format("{} is a constant that works by f32's rounding", name);
    if (!token.is_identifier() || f64_counterpart(name)) return "";
    const bool is_called = token_at(tokens, at + 1) == "(" || token_at(tokens, at + 1) == "<";
    if (is_one_of(name, "asm __asm __asm__")) {
        const std::string code = spelling_of(group_after(tokens, at));
        return contains_any(code, "f32 f16 f\" ld. st. cp. atom. red. mma shfl ldmatrix tex.")
                   ? "inline PTX cannot be rewritten"
                   : "";
    }
    if (name == "bit_cast" || name == "__builtin_bit_cast" ||
        (name.starts_with("__") && contains_any(name, "float_as_ _as_float")))
        return fmt::format("'{}' depends on the bits of an f32", name);
    if (is_called && is_one_of(name, "nextafter nextafterf nexttoward nexttowardf"))
        return fmt::format("'{}' steps by an f32's last place", name);
    if (is_narrow_float(name) && !variables.contains(name))
        return fmt::format("'{}' computes in less than f32, which would stay as it is", name);
    if (is_called && copies_bytes(tokens, at))
        return fmt::format("'{}' counts in bytes, and may read an f32's bits as another type", name);
    if (name == "sizeof" && compares_size_with_number(tokens, at))
        return "the code depends on a type's size in bytes";
    const bool stays_f32 =
        name == "wmma" ||
        starts_with_one_of(
            name,
            "__nv_cvt __float_to __fadd2 __fmul2 __ffma2 cuComplexDoubleToFloat cuComplexFloatToDouble") ||
        (is_called && starts_with_one_of(name,
                                         "curand_uniform curand_normal curand_log_normal tex1D tex2D tex3D "
                                         "texCubemap surf1D surf2D surf3D"));
    return stays_f32 ? fmt::format("'{}' has no f64 form that gives the same values", name) : "";
}

/// A union is harmless if it is made of floating-point types alone, or of integers alone.
bool is_mixed_union(TokenSpan tokens, std::size_t at) {
    if (tokens[at] != "union") return false;
    const TokenSpan body = group_after(tokens, at);
    bool has_real = false;
    bool has_whole = false;
    for (std::size_t i = 1; i < body.size(); ++i) {
        if (!is_one_of(body[i - 1].text, "{ ;") || is_one_of(body[i].text, "} struct")) continue;
        if (token_at(body, i + 3).text.starts_with("__flagsweep_")) continue;  // the list of its members
        if (body[i] == "typename" && mentions(body, "TempStorage")) continue;
        const bool real = is_one_of(body[i].text, "float float2 float3 float4");
        const bool whole =
            starts_with_one_of(body[i].text, "int uint unsigned signed char uchar short ushort long ulong");
        has_real |= !whole;
        has_whole |= !real;
    }
    return has_real && has_whole;
}

void refuse_f64_kernel(const Unit& unit, const Selection& selection, const std::vector<Tokens>& expressions) {
    const auto has_f32 = [](TokenSpan tokens) {
        return std::any_of(tokens.begin(), tokens.end(), [](const Token& token) {
            return starts_with_one_of(token.text, "float cuComplex cuFloatComplex") &&
                   f64_counterpart(token.text);
        });
    };
    if (has_f32(selection.tokens) || std::any_of(expressions.begin(), expressions.end(), has_f32)) return;
    std::vector<TokenSpan> parts(expressions.begin(), expressions.end());
    parts.emplace_back(selection.tokens);
    for (const auto part : parts)
        for (const auto& token : part)
            if (is_one_of(token.text, "double double2 double3 double4 cuDoubleComplex"))
                throw cannot_promote(unit.position(token), "the kernel computes in f64 already");
}

}  // namespace

VariantFailure cannot_promote(const SourcePosition& position, const std::string& reason) {
    return {Status::unsupported, fmt::format("{}: cannot promote to f64: {}", to_string(position), reason)};
}

bool is_narrow_float(const std::string& name) {
    if (is_one_of(name, "half half2 Half BFloat16") || name.starts_with("Float8_")) return true;
    return starts_with_one_of(name,
                              "__half nv_half __nv_half nv_bfloat __nv_bfloat __nv_fp __bfloat16 _Float16") ||
           (name.starts_with("__") && contains_any(name, "2half 2bfloat"));
}

bool is_f32_literal(const Token& token) {
    const std::string& text = token.text;
    if (token.kind != Token::Kind::number || (text.back() != 'f' && text.back() != 'F')) return false;
    return !starts_with_one_of(text, "0x 0X") || text.find_first_of("pP") != std::string::npos;
}

void refuse_obstacles(const Unit& unit, const Selection& selection, const std::vector<Tokens>& expressions) {
    const Tokens& code = selection.tokens;
    NameSet variables;  // `half` is a type to some and a loop's counter to others
    for (std::size_t i = 1; i < code.size(); ++i)
        if (is_one_of(code[i - 1].text, "int unsigned float auto size_t uint long uint32_t"))
            variables.insert(code[i].text);
    std::vector<TokenSpan> parts(expressions.begin(), expressions.end());
    parts.emplace_back(code);
    for (const auto tokens : parts) {
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            const std::string reason = is_mixed_union(tokens, i)
                                           ? "a union may read an f32's bits as another type"
                                           : obstacle_at(tokens, i, variables);
            if (!reason.empty()) throw cannot_promote(unit.position(tokens[i]), reason);
        }
    }
    refuse_f64_kernel(unit, selection, expressions);
}

}  // namespace flagsweep
