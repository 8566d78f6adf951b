#include "expr/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace flagsweep {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hexadecimal_digits = "0123456789abcdef";

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes the leading characters that are in `set`, and counts them.
std::size_t drop_all(std::string_view& text, std::string_view set) {
    const std::size_t count = std::min(text.find_first_not_of(set), text.size());
    text.remove_prefix(count);
    return count;
}

bool drop_one(std::string_view& text, std::string_view set) {
    if (text.empty() || set.find(text.front()) == std::string_view::npos) return false;
    text.remove_prefix(1);
    return true;
}

/// All that could belong to a number, as a C preprocessor would take it.
std::string_view number_at(std::string_view text) {
    const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
    std::size_t end = 1;
    for (; end < text.size(); ++end) {
        const bool is_exponent_sign =
            (text[end] == '+' || text[end] == '-') && exponents.find(text[end - 1]) != std::string_view::npos;
        if (!is_name_character(text[end]) && text[end] != '.' && !is_exponent_sign) break;
    }
    return text.substr(0, end);
}

Real read_number(const Expression& source, std::size_t offset, std::string_view written) {
    std::string literal;
    for (const unsigned char c : written)
        if (c != '_') literal += static_cast<char>(std::tolower(c));
    std::string_view rest = literal;
    const bool is_hexadecimal = rest.starts_with("0x");
    if (is_hexadecimal) rest.remove_prefix(2);
    const std::string_view digits = is_hexadecimal ? hexadecimal_digits : decimal_digits;
    const std::size_t whole_digits = drop_all(rest, digits);
    const bool has_point = drop_one(rest, ".");
    bool is_valid = whole_digits + drop_all(rest, digits) > 0;
    const bool has_exponent = drop_one(rest, is_hexadecimal ? "p" : "e");
    if (has_exponent) {
        drop_one(rest, "+-");
        is_valid = is_valid && drop_all(rest, decimal_digits) > 0;
    }
    const bool is_whole = !has_point && !has_exponent;
    constexpr std::array<std::string_view, 7> integer_suffixes{"u", "l", "ul", "lu", "ll", "ull", "llu"};
    const bool is_integer_suffix =
        is_whole && std::count(integer_suffixes.begin(), integer_suffixes.end(), rest) > 0;
    if (!is_valid || !(rest.empty() || rest == "f" || is_integer_suffix))
        throw source.error_at(offset, fmt::format("'{}' is not a number", written));
    if (is_whole && !is_hexadecimal && whole_digits > 1 && literal.front() == '0')
        throw source.error_at(offset,
                              fmt::format("'{}' could be decimal or octal; drop the leading 0", written));
    const Real value = Real::parse(literal.substr(0, literal.size() - rest.size()));
    return rest == "f" ? Real(static_cast<float>(value.to_extended())) : value;
}

std::string_view symbol_at(const Expression& source, std::size_t offset) {
    const std::string_view text = std::string_view(source.text()).substr(offset);
    for (const std::string_view pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"})
        if (text.starts_with(pair)) return pair;
    if (std::string_view("+-*/%<>&|!~?:,()[]").find(text.front()) != std::string_view::npos)
        return text.substr(0, 1);
    if (text.front() == '^')
        throw source.error_at(offset, "'^' is ambiguous; write a ** b for a power or xor(a, b) for bits");
    if (text.front() == '=') throw source.error_at(offset, "'=' is not an operator; did you mean '=='?");
    std::size_t bytes = 1;
    while (bytes < text.size() && (text[bytes] & 0xc0) == 0x80) ++bytes;  // the rest of a UTF-8 character
    throw source.error_at(offset, fmt::format("unexpected character '{}'", text.substr(0, bytes)));
}

ExpressionToken token_at(const Expression& source, std::size_t offset) {
    using Kind = ExpressionToken::Kind;
    const std::string_view text = std::string_view(source.text()).substr(offset);
    const char first = text.front();
    if (is_decimal_digit(first) || (first == '.' && text.size() > 1 && is_decimal_digit(text[1])))
        return {Kind::number, offset, number_at(text), read_number(source, offset, number_at(text))};
    if (is_name_character(first)) {
        // A field of an array of structs is one name: `p.x`.
        std::size_t length = 1;
        const auto continues = [&](std::size_t at) {
            return at < text.size() && is_name_character(text[at]);
        };
        while (continues(length) ||
               (continues(length + 1) && text[length] == '.' && !is_decimal_digit(text[length + 1])))
            ++length;
        return {Kind::name, offset, text.substr(0, length)};
    }
    if (first != '\'' && first != '"') return {Kind::symbol, offset, symbol_at(source, offset)};
    const std::size_t close = text.find(first, 1);
    if (close == std::string_view::npos) throw source.error_at(offset, "this quote is never closed");
    return {Kind::word, offset, text.substr(0, close + 1)};
}

}  // namespace

std::vector<ExpressionToken> split_into_tokens(const Expression& source) {
    const std::string& text = source.text();
    std::vector<ExpressionToken> tokens;
    for (std::size_t offset = 0; (offset = text.find_first_not_of(" \t\r\n", offset)) != std::string::npos;) {
        tokens.push_back(token_at(source, offset));
        offset += tokens.back().text.size();
    }
    tokens.push_back({ExpressionToken::Kind::end, text.size()});
    return tokens;
}

}  // namespace flagsweep
